/** @file Keeps a few frames of sound queued ahead of the picture. */

import { Socket } from './socket.js';

export const FRAME_RATE = 60;
const SAMPLE_RATE = 44100;
/** The fewest and the most frames that are queued ahead. */
const [MIN_LEAD, MAX_LEAD] = [6, 20];
/** The frames by which the sound may stray from the clock before it jumps there. */
const DRIFT = 15;

export class Sound {
  /** @type {AudioContext | undefined} */
  #context;
  #socket;
  /** The frames that are queued ahead. The sound registers lag by as many, which keeps notes evenly spaced. */
  #lead = MIN_LEAD;
  /** The frame to ask for next. */
  #next = 0;
  /** The time at which the queue runs out, in frames of the audio clock. */
  #end = -Infinity;
  /** @type {{frame: number, registers: number[]}[]} */
  #history = [];

  /** @param {(reply: import('./socket.js').Reply) => void} onReply */
  constructor(onReply) {
    this.#socket = new Socket('/sound', (/** @type {import('./socket.js').Reply} */ reply, payload) => {
      this.#queue(new Float32Array(payload));
      onReply(reply);
    });
  }

  get isOn() {
    return this.#context !== undefined;
  }

  /** Browsers allow sound only in answer to a click or a key. */
  toggle() {
    void this.#context?.close();
    this.#context = this.isOn ? undefined : new AudioContext({ sampleRate: SAMPLE_RATE });
    [this.#end, this.#lead] = [-Infinity, MIN_LEAD];
  }

  /**
   * Notes the registers at the end of a frame.
   * @param {number} frame
   * @param {number[]} registers
   */
  hear(frame, registers) {
    const recent = this.#history.filter((old) => old.frame < frame && old.frame > frame - MAX_LEAD - DRIFT);
    this.#history = [...recent, { frame, registers }];
  }

  /**
   * Asks for what the queue lacks.
   * @param {number} frame The clock's frame.
   */
  fill(frame) {
    if (this.#context?.state !== 'running' || !this.#socket.isOpen) return;
    let ahead = Math.max(0, this.#end - this.#context.currentTime * FRAME_RATE) + this.#socket.pending;
    if (Math.abs(this.#next - ahead - frame) > DRIFT) this.#next = frame + Math.round(ahead);
    for (; ahead < this.#lead; ahead++) {
      const heard = this.#history.findLast((old) => old.frame <= this.#next - this.#lead) ?? this.#history.at(0);
      this.#socket.ask({ frame: this.#next++, registers: heard?.registers });
    }
  }

  /** @param {number} frame Where the clock was put. */
  seek(frame) {
    this.#next = frame;
    this.#history = [];
  }

  /** @param {Float32Array} samples Left and right in turn. */
  #queue(samples) {
    if (!this.#context || samples.length === 0) return;
    const buffer = this.#context.createBuffer(2, samples.length / 2, SAMPLE_RATE);
    const channels = [buffer.getChannelData(0), buffer.getChannelData(1)];
    samples.forEach((sample, at) => (channels[at & 1][at >> 1] = Math.max(-1, Math.min(1, sample || 0))));
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    // A frame is a whole number of samples, so buffers that start on whole frames join without a click.
    const now = this.#context.currentTime * FRAME_RATE;
    if (this.#end <= now) {
      // A short gap is no pause: the computer is too busy for so short a queue.
      if (now - this.#end < MIN_LEAD) this.#lead = Math.min(MAX_LEAD, this.#lead + 2);
      this.#end = Math.ceil(now) + 2;
    }
    source.start(this.#end++ / FRAME_RATE);
  }
}
