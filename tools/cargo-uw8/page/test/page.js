/** @file The player page as a user meets it. The tests share one session, and run in order. */

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { openWorkbench } from './workbench.js';

const bench = await openWorkbench();
const { page, save, shoot } = bench;
after(bench.close);
afterEach(() => assert.deepEqual(bench.errors.splice(0), []));

/**
 * An intro that fills the screen with one red, which is what `showsRed` reads.
 * @param {string} red An expression.
 */
const filling = (red) => `intro!(upd);\n\nfn upd() {\n    PALETTE.set(0, ${red});\n}`;

/** @param {number} red */
const showsRed = (red) =>
  page.waitForFunction((red) => {
    const pixel = document.querySelector('canvas')?.getContext('2d')?.getImageData(160, 120, 1, 1).data;
    return `${pixel}` === `${[red, 0, 0, 255]}`;
  }, red);

/** @type {(id: string, text: string | RegExp) => Promise<void>} */
const says = (id, text) => page.locator(`#${id}`, { hasText: text }).waitFor();

/** @param {number} frame */
async function pauseAt(frame) {
  await page.keyboard.press('Period');
  await page.locator('#slider').fill(`${frame}`);
  await says('frame', new RegExp(`^frame ${frame}$`));
}

test('the picture moves, and is the one that `render` makes', async () => {
  await page.goto(bench.address);
  await says('frame', /frame \d\d/);
  await pauseAt(600);
  bench.cargoUw8('render', 'demo', '--frames', '600', '--jump', '--out', 'frames');
  const png = readFileSync(join(bench.folder, 'frames', 'frame-600.png'));
  const [shown, rendered] = await page.evaluate(async (bytes) => {
    const copy = Object.assign(document.createElement('canvas'), { width: 320, height: 240 });
    copy.getContext('2d')?.drawImage(await createImageBitmap(new Blob([new Uint8Array(bytes)])), 0, 0);
    return [document.querySelector('canvas')?.toDataURL(), copy.toDataURL()];
  }, [...png]);
  assert.ok(shown === rendered);
  await says('frame-time', /\d ms a frame/);
});

test('the size and the cart are those of `build`, and lines have costs', async () => {
  await says('phase', 'up to date');
  const { bytes, files } = JSON.parse(bench.cargoUw8('explain', '--json', '--effort', '1'));
  await says('size', `${bytes} of 128 bytes`);
  /** @type {number[]} */
  const costs = files[0].lines.map((/** @type {{cost: number}} */ line) => line.cost);
  const shown = await page.locator('.source summary .cost').allTextContents();
  assert.deepEqual(shown, costs.filter(Boolean).map((cost) => cost.toFixed(2)));
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#download')]);
  bench.cargoUw8('build', '--effort', '1');
  assert.deepEqual(readFileSync(await download.path()), readFileSync(join(bench.folder, 'target/uw8/demo.uw8')));
  await page.hover('#screen');
  await says('pixel', /1[56]\d,1[12]\d: colour \d+ #[0-9a-f]{6}/);
  await shoot('playing');
});

test('a save shows its picture at the same time', async (context) => {
  const saved = performance.now();
  save(filling('int(time())'));
  await showsRed(10);
  context.diagnostic(`from save to picture: ${Math.round(performance.now() - saved)} ms`);
  await says('frame', /^frame 600$/);
  await says('change', /^-\d+ with this save$/);
});

test('steps, the slider and restart move the time', async () => {
  await page.keyboard.press('Comma');
  await showsRed(9);
  await page.keyboard.press('Shift+Period');
  await says('frame', /^frame 659$/);
  await pauseAt(3000);
  await showsRed(50);
  await page.keyboard.press('KeyR');
  await showsRed(0);
  await page.keyboard.press('Space');
  await says('frame', /frame \d\d/);
});

test('keys and gamepads reach the cart', async () => {
  save(filling('128 + i32::from(is_button_pressed(Button::Left)) + 2 * i32::from(is_button_pressed(Button::A))'));
  await showsRed(128);
  await page.keyboard.down('ArrowLeft');
  await showsRed(129);
  await page.keyboard.down('KeyZ');
  await showsRed(131);
  await page.keyboard.up('ArrowLeft');
  await page.keyboard.up('KeyZ');
  await showsRed(128);
  await page.evaluate('navigator.getGamepads = () => [null, { axes: [-1, 0], buttons: [{ pressed: true }] }]');
  await showsRed(131);
  await page.evaluate('navigator.getGamepads = () => []');
});

test('a compile error appears as text, and the next save recovers', async () => {
  save(filling('"<img src=x onerror=alert(1)>"'));
  await says('problem', /mismatched types[^]*<img src=x/);
  await shoot('compile-error');
  save(`${filling('77')} // </code><img src=x onerror=alert(1)>`);
  await showsRed(77);
  await page.locator('#problem').waitFor({ state: 'hidden' });
  await says('report', '// </code><img src=x');
  assert.equal(await page.locator('img').count(), 0);
});

test('a trap appears with its frame, and the next save recovers', async () => {
  await pauseAt(3600);
  save(filling('SCREEN.get(int(time() - 1.0).max(59) * 1290) + 60'));
  await showsRed(60);
  await says('phase', /up to date|failed/);
  await page.keyboard.press('Space');
  await says('problem', /`upd` failed in frame \d+: it ran `unreachable`/);
  await shoot('trap');
  save(filling('int(time()).min(61)'));
  await showsRed(61);
  await page.locator('#problem').waitFor({ state: 'hidden' });
});

test('sound is queued without gaps, left and right apart', async () => {
  save(`intro!(upd, snd);
    fn upd() { PALETTE.set(0, 5) }
    fn snd(index: i32) -> f32 { float(index & 1) - 0.25 }`);
  await showsRed(5);
  const queued = await page.evaluateHandle(() => {
    /** @type {{at: number, length: number, sides: number[]}[]} */
    const queued = [];
    AudioBufferSourceNode.prototype.start = function (when = 0) {
      const sides = [0, 1].map((side) => this.buffer?.getChannelData(side)[9] ?? NaN);
      queued.unshift({ at: Math.round(when * 44100), length: this.buffer?.length ?? 0, sides });
    };
    return queued;
  });
  await page.click('#sound');
  // A busy machine may starve the queue now and then, so any unbroken second will do.
  await page.waitForFunction((queued) => queued[0]?.at - queued[60]?.at === 44100, queued);
  const [{ length, sides }] = await queued.jsonValue();
  assert.deepEqual([length, ...sides], [735, -0.25, 0.75]);
  await page.keyboard.press('KeyM');
});

test('the page outlives a run and joins the next', async () => {
  await bench.stop();
  await says('problem', 'has stopped');
  save(filling('int(fmod(time() % 7.0, 0.123) * 0.0) + 33 + SCREEN.get(int(time()))'));
  await bench.restart();
  await showsRed(33);
  await says('report', 'a software % on floats');
});

test("explain's page needs nothing else, and unfolds a line", async () => {
  bench.cargoUw8('explain', '--effort', '0', '--html', 'report.html');
  await page.goto(pathToFileURL(join(bench.folder, 'report.html')).href);
  await page.locator('summary', { hasText: 'PALETTE.set' }).click();
  await page.locator('.source details[open] .row', { hasText: 'call time' }).first().waitFor();
  await shoot('explain');
});
