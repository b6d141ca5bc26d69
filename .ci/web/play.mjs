// Runs a game that was built for the web several times, each time from a fresh start.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const module = new WebAssembly.Module(readFileSync(process.argv[2]));

/**
 * @param {bigint} seed
 * @param {Uint8Array} save
 * @returns {Uint8Array} the save that the run ends with
 */
function run(seed, save) {
  const game = /** @type {any} */ (new WebAssembly.Instance(module).exports);
  /** @param {number} length */
  const bytes = (length) => {
    const address = game.save_at(length);
    return new Uint8Array(game.memory.buffer, address, length);
  };
  bytes(save.length).set(save);
  return bytes(game.play(seed)).slice();
}

const none = new Uint8Array();
assert.notDeepEqual(run(1n, none), run(2n, none), "two runs gave one GUID");
// The game checks that the GUIDs in its world differ, here without any randomness.
run(0n, run(0n, run(0n, none)));
