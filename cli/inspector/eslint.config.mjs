import js from "@eslint/js";

export default [
  js.configs.recommended,
  // Unknown names are left to the type checker, or to running the test.
  { rules: { "no-undef": "off", eqeqeq: "error", "no-restricted-properties": ["error", { property: "innerHTML" }] } },
  // The page has these files as one script, so they share their top level.
  { files: ["src/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-unused-vars": ["error", { vars: "local" }] } },
];
