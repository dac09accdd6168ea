/** @file The console's gamepad word, from the keyboard and from real gamepads. */

/** The official players' keys, from bit 0: up, down, left, right, A, B, X, Y. */
const KEYS = ['ArrowUp', 'ArrowDown', 'ArrowLeft', 'ArrowRight', 'KeyZ', 'KeyX', 'KeyA', 'KeyS'];
/** The same on a gamepad of the standard layout. */
const BUTTONS = [12, 13, 14, 15, 0, 1, 2, 3];
const STICK_THRESHOLD = 0.5;
const PADS = 4;

let held = 0;
/** Keys pressed since the last frame, so that a slow cart misses no tap. */
let tapped = 0;

/**
 * Notes a key going down or up, and says whether it is one of the gamepad's.
 * @param {KeyboardEvent} event
 */
export function takeKey(event) {
  if (!KEYS.includes(event.code)) return false;
  const bit = 1 << KEYS.indexOf(event.code);
  held = event.type === 'keydown' ? held | bit : held & ~bit;
  tapped |= held;
  return true;
}

export function releaseKeys() {
  held = tapped = 0;
}

/** @param {Gamepad} pad */
function byteOf({ axes: [x = 0, y = 0], buttons }) {
  const stick = [-y, y, -x, x].map((lean) => lean > STICK_THRESHOLD);
  return BUTTONS.reduce((byte, button, bit) => (buttons[button]?.pressed || stick[bit] ? byte | (1 << bit) : byte), 0);
}

/** The word for the next frame: a byte for each pad, with the keyboard in the first. */
export function readPads() {
  const keys = held | tapped;
  tapped = 0;
  const pads = navigator.getGamepads().filter((pad) => pad !== null);
  return pads.slice(0, PADS).reduce((word, pad, index) => word | (byteOf(pad) << (8 * index)), keys) >>> 0;
}
