/** @file Everything that the page says in words. Text from outside is only ever set as text. */

const LOG_LENGTH = 20000;

/**
 * What is known about the latest save.
 * @typedef {object} Status
 * @property {string} name
 * @property {number} version The program that plays; 0 before the first.
 * @property {{is: 'building' | 'idle'} | {is: 'searching', done: number}} phase
 * @property {?number} bytes
 * @property {?number} budget
 * @property {?string} link
 * @property {?string} error
 * @property {string} warnings
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * Sets an element's text. Text that stays the same stays selected.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Shows a box with this text, or hides it if there is none.
 * @param {string} id
 * @param {?string} text
 */
export function notice(id, text) {
  write(id, text ?? '');
  element(id, HTMLElement).hidden = !text;
}

/** @param {string} text What the cart wrote to the debug console. */
export function log(text) {
  if (!text) return;
  const box = element('log', HTMLElement);
  notice('log', (box.textContent + text).slice(-LOG_LENGTH));
  box.scrollTop = box.scrollHeight;
}

/** The last finished cart, and its bytes less those of the one before. */
let finished = { version: 0, bytes: NaN, change: NaN };

/** @param {Status} status */
export function showStatus({ name, version, phase, bytes, budget, link, error, warnings }) {
  document.title = error ? `error · ${name}` : `${bytes ?? '…'} · ${name}`;
  document.body.classList.toggle('busy', phase.is !== 'idle');
  document.body.classList.toggle('stale', error !== null);
  write('name', name);
  const words = { building: 'building', idle: error ? 'failed' : 'up to date' };
  write('phase', phase.is === 'searching' ? `searching ${Math.floor(phase.done * 100)}%` : words[phase.is]);
  notice('warnings', warnings.trimEnd());
  if (bytes !== null) showSize(bytes, budget);
  const isFinished = phase.is === 'idle' && error === null && bytes !== null;
  if (isFinished && version !== finished.version) finished = { version, bytes, change: bytes - finished.bytes };
  const change = finished.change.toLocaleString('en', { signDisplay: 'always' });
  write('change', isFinished && finished.change ? `${change} with this save` : '');
  element('outlets', HTMLElement).hidden = !isFinished;
  if (link) {
    element('link', HTMLAnchorElement).href = link;
    const download = element('download', HTMLAnchorElement);
    download.href = `data:application/octet-stream;base64,${link.split('#')[1]}`;
    download.download = `${name.replace(/^.*[/\\]|\.\w+$/g, '')}.uw8`;
  }
}

/**
 * @param {number} bytes
 * @param {?number} budget
 */
function showSize(bytes, budget) {
  const spare = (budget ?? bytes) - bytes;
  write('bytes', `${bytes}`);
  write('budget', budget === null ? 'bytes' : `of ${budget} bytes`);
  write('spare', budget === null ? '' : spare < 0 ? `${-spare} over` : `${spare} to spare`);
  const [filled, limit, full] = [element('filled', HTMLElement), element('limit', HTMLElement), bytes + Math.max(0, spare)];
  filled.className = element('spare', HTMLElement).className = spare < 0 ? 'bad' : 'good';
  filled.style.width = `${(100 * bytes) / full}%`;
  limit.hidden = spare >= 0;
  limit.style.left = `${(100 * (bytes + spare)) / full}%`;
}

/** @param {string} html A report, whose text the server has escaped. Lines that were unfolded stay so. */
export function showReport(html) {
  const report = element('report', HTMLElement);
  const unfolded = [...report.querySelectorAll('details[id][open]')].map(({ id }) => id);
  report.innerHTML = html;
  for (const id of unfolded) document.getElementById(id)?.setAttribute('open', '');
}
