/** @file The canvas, and the reading of the pixel under the pointer. */

import { element, write } from './panels.js';

const [WIDTH, HEIGHT] = [320, 240];
const PIXELS = WIDTH * HEIGHT;

const stage = element('stage', HTMLElement);
const canvas = element('screen', HTMLCanvasElement);
const image = new ImageData(WIDTH, HEIGHT);
/** The screen's indices, and then the palette in RGB. */
let frame = new Uint8Array(PIXELS + 3 * 256);
/** @type {?{x: number, y: number}} */
let pointer = null;

/** @param {number} index */
const colorOf = (index) => frame.subarray(PIXELS + 3 * index, PIXELS + 3 * index + 3);

/** @param {ArrayBuffer} payload */
export function draw(payload) {
  frame = new Uint8Array(payload);
  const colors = new Uint8Array(4 * 256).fill(255);
  for (let index = 0; index < 256; index++) colors.set(colorOf(index), 4 * index);
  const [palette, pixels] = [new Uint32Array(colors.buffer), new Uint32Array(image.data.buffer)];
  for (let at = 0; at < PIXELS; at++) pixels[at] = palette[frame[at]];
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  showPixel();
}

function showPixel() {
  if (!pointer) return write('pixel', '');
  const index = frame[pointer.y * WIDTH + pointer.x];
  const hex = [...colorOf(index)].map((channel) => channel.toString(16).padStart(2, '0')).join('');
  write('pixel', `${pointer.x},${pointer.y}: colour ${index} #${hex}`);
}

export function toggleFullScreen() {
  void (document.fullscreenElement ? document.exitFullscreen() : stage.requestFullscreen());
}

canvas.addEventListener('pointermove', ({ offsetX, offsetY }) => {
  /** @type {(offset: number, shown: number, count: number) => number} */
  const cell = (offset, shown, count) => Math.max(0, Math.min(count - 1, Math.floor((offset * count) / shown)));
  pointer = { x: cell(offsetX, canvas.clientWidth, WIDTH), y: cell(offsetY, canvas.clientHeight, HEIGHT) };
  showPixel();
});
canvas.onpointerleave = () => {
  pointer = null;
  showPixel();
};
canvas.ondblclick = toggleFullScreen;

// Whole device pixels keep dithering and scanlines even. Below two of them, size matters more.
new ResizeObserver(() => {
  const fit = Math.min(stage.clientWidth / WIDTH, stage.clientHeight / HEIGHT) * devicePixelRatio;
  canvas.style.width = `${(WIDTH * (fit < 2 ? fit : Math.floor(fit))) / devicePixelRatio}px`;
}).observe(stage);
