/** @file A socket to `cargo uw8 run`. Each reply on it is JSON followed by bytes. */

const RETRY_MS = 500;

/**
 * What goes with a picture or with a frame of sound.
 * @typedef {object} Reply
 * @property {number} version The program that made it.
 * @property {number} milliseconds The time that `upd` took.
 * @property {number[]} registers
 * @property {string} log
 * @property {?string} note
 * @property {?string} fault
 */

/**
 * Reconnects by itself, so that a page outlives one `run` and joins the next.
 * @template Header
 */
export class Socket {
  /** The requests that await their replies. */
  pending = 0;
  /** @type {WebSocket | undefined} */
  #socket;

  /**
   * @param {string} path
   * @param {(header: Header, payload: ArrayBuffer) => void} onReply
   * @param {() => void} [onClose]
   */
  constructor(path, onReply, onClose) {
    const connect = () => {
      let header = '';
      this.#socket = new WebSocket(`ws://${location.host}${path}`);
      this.#socket.binaryType = 'arraybuffer';
      this.#socket.onmessage = ({ data }) => {
        if (typeof data === 'string') {
          header = data;
        } else {
          this.pending = Math.max(0, this.pending - 1);
          onReply(JSON.parse(header), data);
        }
      };
      this.#socket.onclose = () => {
        this.pending = 0;
        onClose?.();
        setTimeout(connect, RETRY_MS);
      };
    };
    connect();
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** @param {object} request */
  ask(request) {
    this.pending += 1;
    this.#socket?.send(JSON.stringify(request));
  }
}
