/** @file A new project, `cargo uw8 run` in it, and its page in headless Chromium. */

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

import { chromium } from 'playwright-core';

const TARGET = resolve(fileURLToPath(new URL('../../../..', import.meta.url)), process.env.CARGO_TARGET_DIR ?? 'target');
const PROGRAM = join(TARGET, 'release', 'cargo-uw8');
/** Where the screenshots go. */
const SHOTS = join(TARGET, 'uw8', 'page');

function findChromium() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error('there is no `chromium` on PATH; install it, or set CHROMIUM to a browser of its kind');
  return found;
}

export async function openWorkbench() {
  const root = mkdtempSync(join(tmpdir(), 'démo scene '));
  const folder = join(root, 'demo');
  const env = { ...process.env, CARGO_TARGET_DIR: undefined };
  execFileSync(PROGRAM, ['new', 'demo', '--budget', '128'], { cwd: root, env, stdio: 'pipe' });

  /** @param {string} port */
  const run = async (port) => {
    const child = spawn(PROGRAM, ['run', '--port', port, '--effort', '1'], { cwd: folder, env, stdio: 'pipe' });
    child.stderr.resume();
    process.on('exit', () => child.kill());
    const [line] = await once(createInterface(child.stdout), 'line');
    return { child, address: new URL(/http\S+/.exec(line)?.[0] ?? line) };
  };
  let server = await run('0');
  const stop = async () => {
    server.child.kill();
    await once(server.child, 'exit');
  };

  const args = ['--disable-gpu', '--disable-quic', '--mute-audio'];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  const page = await browser.newPage({ viewport: { width: 1440, height: 800 } });
  page.setDefaultTimeout(60_000);
  /** @type {string[]} */
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));

  return {
    page,
    errors,
    address: server.address.href,
    folder,
    stop,
    restart: async () => void (server = await run(server.address.port)),
    /** @param {string[]} command */
    cargoUw8: (...command) => execFileSync(PROGRAM, command, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }),
    /** @param {string} code What follows the imports of `src/lib.rs`. */
    save: (code) => writeFileSync(join(folder, 'src', 'lib.rs'), `#![no_std]\nuse microw8::*;\n\n${code}\n`),
    /** @param {string} name */
    shoot: (name) => page.screenshot({ path: join(SHOTS, `${name}.png`) }),
    async close() {
      await browser.close();
      await stop();
      rmSync(root, { recursive: true });
    },
  };
}
