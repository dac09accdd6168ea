#!/usr/bin/env node
// Runs a cart on the official MicroW8 loader and platform, headless, the way the web player does.
// Frame n sees the time floor(n * 1000 / 60) ms.
//
//   MICROW8=<checkout of exoticorn/microw8> node run.mjs CART [options]
//     --frames 0,60,600   frames to report (default 0)
//     --jump              run only the listed frames, not the ones between them
//     --samples N         also call snd (or sndGes) N times; registers follow the frames
//     --pad HEX           gamepad word, held throughout
//     --out DIR           write frame-N.bin (76800 indices + 256 RGB triples) and sound.f32
//
// Prints one JSON object: the start of a SHA-256 of each frame, of the sound and of the debug output, whether the
// cart trapped, and the milliseconds that each frame's upd and sound took.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const [WIDTH, HEIGHT, SCREEN, PALETTE] = [320, 240, 120, 0x13000];
const SAMPLES_PER_FRAME = 88200 / 60;
const MATH = /** @type {const} */ (['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'atan2', 'exp', 'log', 'pow']);

const { values: options, positionals: [cartPath] } = parseArgs({
  allowPositionals: true,
  options: {
    frames: { type: 'string', default: '0' },
    jump: { type: 'boolean', default: false },
    samples: { type: 'string', default: '0' },
    pad: { type: 'string', default: '0' },
    out: { type: 'string' },
  },
});
const checkout = process.env.MICROW8;
if (!cartPath || !checkout) {
  console.error('usage: MICROW8=<checkout of exoticorn/microw8> node run.mjs CART [options]');
  process.exit(2);
}

/** @typedef {Record<string, (argument?: number) => number>} Exports */

/** @param {string} name */
const official = (name) => readFileSync(join(checkout, 'platform/bin', name));
/** @type {(bytes: BufferSource, env: WebAssembly.ModuleImports) => Exports} */
const instantiate = (bytes, env) =>
  /** @type {Exports} */ (new WebAssembly.Instance(new WebAssembly.Module(bytes), { env }).exports);
/** @param {Uint8Array} bytes */
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex').slice(0, 16);
const newMemory = () => new WebAssembly.Memory({ initial: 4, maximum: 4 });

/** @type {number[]} */
const log = [];

/**
 * @param {WebAssembly.Memory} memory
 * @param {BufferSource} platformWasm
 * @param {BufferSource} cartWasm
 */
function boot(memory, platformWasm, cartWasm) {
  /** @type {WebAssembly.ModuleImports} */
  const env = { memory, logChar: (/** @type {number} */ code) => log.push(code) };
  for (const name of MATH) env[name] = Math[name];
  for (let i = 0; i < 64; i++) env[`reserved${i}`] = () => {};
  for (let i = 0; i < 16; i++) env[`g_reserved${i}`] = 0;
  const platform = instantiate(platformWasm, env);
  const cart = instantiate(cartWasm, { ...env, ...platform });
  return { platform, cart, bytes: new Uint8Array(memory.buffer), words: new Uint32Array(memory.buffer) };
}

/** @type {(name: string, bytes: Uint8Array) => unknown} */
const save = (name, bytes) => options.out && writeFileSync(join(options.out, name), bytes);
if (options.out) mkdirSync(options.out, { recursive: true });

const memory = newMemory();
const loader = instantiate(official('loader.wasm'), { memory });
/** @param {Uint8Array} packed */
const unpack = (packed) => {
  const bytes = new Uint8Array(memory.buffer);
  bytes.set(packed);
  return bytes.slice(0, loader.load_uw8(packed.length));
};
const packed = readFileSync(cartPath);
const cartWasm = unpack(packed);
const platformWasm = unpack(official('platform.uw8'));

const sound = new Float32Array(Number(options.samples));
const wanted = new Set(options.frames.split(',').map(Number));
const last = Math.max(...wanted, Math.ceil(sound.length / SAMPLES_PER_FRAME) - 1);
/** @type {Record<number, string>} */
const frames = {};
/** @type {Record<'upd' | 'snd', number[]>} */
const milliseconds = { upd: [], snd: [] };

/** @type {(times: number[], work: () => void) => void} */
function timed(times, work) {
  const started = performance.now();
  work();
  times.push(performance.now() - started);
}

/** @type {(snd: Exports[string], from: number, to: number) => void} */
function play(snd, from, to) {
  for (let i = from; i < to; i++) sound[i] = snd(i);
}

function run() {
  const video = boot(memory, platformWasm, cartWasm);
  const audio = boot(newMemory(), platformWasm, cartWasm);
  const snd = audio.cart.snd ?? audio.platform.sndGes;
  video.cart.start?.();
  for (let frame = 0; frame <= last; frame++) {
    const time = Math.floor(frame * 1000 / 60);
    if (!options.jump || wanted.has(frame)) {
      video.words.set([time, parseInt(options.pad, 16), frame], 16);
      timed(milliseconds.upd, () => video.cart.upd?.());
      video.platform.endFrame();
    }
    if (wanted.has(frame)) {
      const indices = video.bytes.subarray(SCREEN, SCREEN + WIDTH * HEIGHT);
      const palette = video.bytes.subarray(PALETTE, PALETTE + 1024).filter((_, i) => i % 4 < 3);
      const both = Buffer.concat([indices, palette]);
      frames[frame] = digest(both);
      save(`frame-${frame}.bin`, both);
    }
    audio.bytes.set(video.bytes.subarray(80, 112), 80);
    audio.words[16] = time;
    const [from, to] = [frame, frame + 1].map((edge) => Math.min(sound.length, edge * SAMPLES_PER_FRAME));
    if (from < to) timed(milliseconds.snd, () => play(snd, from, to));
  }
}

let trapped = false;
try {
  run();
} catch (error) {
  if (!(error instanceof WebAssembly.RuntimeError)) throw error;
  trapped = true;
}
// WebAssembly leaves the bits of a NaN open, so they must not reach the digest.
const soundBits = new Uint32Array(sound.buffer);
sound.forEach((sample, i) => Number.isNaN(sample) && soundBits.set([0x7fc00000], i));
const soundBytes = new Uint8Array(sound.buffer);
save('sound.f32', soundBytes);
const outcome = { frames, sound: digest(soundBytes), log: digest(Uint8Array.from(log)), trapped };
console.log(JSON.stringify({ outcome, milliseconds }));
