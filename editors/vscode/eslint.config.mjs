import js from "@eslint/js";

// Unknown names are left to the type checker, or to running the test.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error" } }];
