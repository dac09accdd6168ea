/** @file Keeps the clock, asks for its frames, and wires up the controls. */

import { readPads, releaseKeys, takeKey } from './pad.js';
import { element, log, notice, showReport, showStatus, write } from './panels.js';
import { draw, toggleFullScreen } from './screen.js';
import { Socket } from './socket.js';
import { FRAME_RATE, Sound } from './sound.js';

/** @typedef {import('./socket.js').Reply} Reply */

const MINUTE = 60 * FRAME_RATE;
const GONE = '`cargo uw8 run` has stopped. Start it again, and this page carries on.';
/** How often the sound is topped up, which a hidden page must do without animation frames. */
const HEARTBEAT_MS = 10;
/** A longer wait between ticks means that the page was asleep, and does not count. */
const MAX_TICK_MS = 250;

const slider = element('slider', HTMLInputElement);
/** The time in frames, with a fraction, and when it was last moved on. */
const clock = { frames: 0, at: performance.now(), isPaused: false, isDragged: false };
/** The program that the server has; 0 for none. */
let version = 0;
/** The last picture asked for. */
let asked = { version: 0, frame: -1 };
/** @type {?string} Why the latest save gave no cart. The last program that compiled plays on. */
let error = null;
/** @type {?string} What stopped the program. The clock waits for a save or a seek. */
let fault = null;
let milliseconds = 0;

const sound = new Sound(takeReply);
const picture = new Socket('/picture', takePicture, () => (asked.version = 0));
new Socket('/status', takeStatus, () => {
  [version, error] = [0, GONE];
  document.body.className = 'stale';
  write('phase', 'not connected');
  showProblem();
});

/**
 * @param {import('./panels.js').Status} status
 * @param {ArrayBuffer} report
 */
function takeStatus(status, report) {
  if (status.version !== version) {
    [version, fault, milliseconds] = [status.version, null, 0];
    notice('log', null);
  }
  error = status.error;
  showStatus(status);
  showProblem();
  tick();
  if (report.byteLength > 0) showReport(new TextDecoder().decode(report));
}

/** @param {Reply} reply */
function takeReply(reply) {
  log(reply.log);
  if (reply.fault && reply.version === version) fault = reply.fault;
  showProblem();
}

/**
 * @param {Reply} reply
 * @param {ArrayBuffer} payload
 */
function takePicture(reply, payload) {
  takeReply(reply);
  if (payload.byteLength === 0) return;
  draw(payload);
  sound.hear(asked.frame, reply.registers);
  milliseconds = milliseconds && !clock.isPaused ? milliseconds * 0.9 + reply.milliseconds * 0.1 : reply.milliseconds;
  write('frame', `frame ${asked.frame}`);
  write('frame-time', `${milliseconds.toFixed(1)} ms a frame`);
  element('frame-time', HTMLElement).className = milliseconds > 1000 / FRAME_RATE ? 'bad' : '';
  notice('note', reply.note && `Note: ${reply.note}.`);
  // A cart that is slower than the display would otherwise idle until the next refresh.
  if (reply.milliseconds > 1000 / FRAME_RATE) tick();
}

function showProblem() {
  notice('problem', error?.trimEnd() ?? fault);
}

const isRunning = () => version > 0 && !clock.isPaused && !clock.isDragged && !fault;

/** Moves the clock on, and asks for its picture unless one is under way. */
function tick() {
  const now = performance.now();
  if (isRunning()) clock.frames += (Math.min(now - clock.at, MAX_TICK_MS) * FRAME_RATE) / 1000;
  clock.at = now;
  const frame = Math.floor(clock.frames);
  const isShown = asked.version === version && asked.frame === frame;
  if (version > 0 && !fault && !isShown && picture.isOpen && picture.pending === 0) {
    asked = { version, frame };
    picture.ask({ frame, gamepad: readPads() });
  }
  if (!clock.isDragged) {
    slider.max = `${Math.max(Number(slider.max), Math.ceil(frame / MINUTE) * MINUTE)}`;
    slider.value = `${frame}`;
  }
  const seconds = ((frame % MINUTE) / FRAME_RATE).toFixed(2).padStart(5, '0');
  write('time', `${Math.floor(frame / MINUTE)}:${seconds}`);
}

/** @param {number} frame */
function seek(frame) {
  [clock.frames, clock.at] = [Math.max(0, frame), performance.now()];
  if (fault) [fault, asked.version] = [null, 0];
  sound.seek(clock.frames);
  showProblem();
  tick();
}

/** @param {boolean} isPaused */
function pause(isPaused) {
  clock.isPaused = isPaused;
  element('pause', HTMLElement).ariaPressed = `${isPaused}`;
}

/** @param {number} frames */
function step(frames) {
  pause(true);
  seek(Math.floor(clock.frames) + frames);
}

/** @type {Record<string, {key: string, repeats?: true, act: (event: MouseEvent | KeyboardEvent) => void}>} By button. */
const CONTROLS = {
  restart: { key: 'KeyR', act: () => seek(0) },
  back: { key: 'Comma', repeats: true, act: ({ shiftKey }) => step(shiftKey ? -FRAME_RATE : -1) },
  forward: { key: 'Period', repeats: true, act: ({ shiftKey }) => step(shiftKey ? FRAME_RATE : 1) },
  pause: { key: 'Space', act: () => pause(!clock.isPaused) },
  sound: {
    key: 'KeyM',
    act() {
      sound.toggle();
      element('sound', HTMLElement).ariaPressed = `${sound.isOn}`;
    },
  },
};

for (const [id, { act }] of Object.entries(CONTROLS)) element(id, HTMLElement).onclick = act;
slider.oninput = () => seek(slider.valueAsNumber);
slider.onpointerdown = () => (clock.isDragged = true);
window.onpointerup = window.onpointercancel = () => (clock.isDragged = false);
window.onblur = releaseKeys;
window.onkeydown = window.onkeyup = (event) => {
  const isPress = event.type === 'keydown';
  if (isPress && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const control = Object.values(CONTROLS).find(({ key }) => key === event.code);
  if (takeKey(event) || control) event.preventDefault();
  if (isPress && (!event.repeat || control?.repeats)) control?.act(event);
  if (isPress && !event.repeat && event.code === 'KeyF') toggleFullScreen();
};

requestAnimationFrame(function animate() {
  tick();
  requestAnimationFrame(animate);
});
setInterval(() => {
  if (!sound.isOn || !isRunning()) return;
  if (document.hidden) tick();
  sound.fill(Math.floor(clock.frames));
}, HEARTBEAT_MS);
