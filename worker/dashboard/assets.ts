// The style sheet, the script and the icon travel inside the Worker, so that every runtime serves them alike.
import base from './assets/base.css' with { type: 'text' };
import controls from './assets/controls.css' with { type: 'text' };
import data from './assets/data.css' with { type: 'text' };
import enhance from './assets/enhance.js' with { type: 'text' };
import frame from './assets/frame.css' with { type: 'text' };
import live from './assets/live.js' with { type: 'text' };
import tables from './assets/tables.css' with { type: 'text' };
import { FAVICON } from './parts/icons.tsx';

export interface Asset {
  path: string;
  type: string;
  text: string;
}

/** The path changes with the text, so browsers may keep it for good. Web Crypto cannot run as a Worker starts. */
function asset(extension: string, type: string, text: string): Asset {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) >>> 0;
  return { path: `/assets/${hash.toString(36)}.${extension}`, type: `${type}; charset=utf-8`, text };
}

export const ASSETS = {
  style: asset('css', 'text/css', [base, frame, controls, tables, data].join('\n')),
  script: asset('js', 'text/javascript', [enhance, live].join('\n')),
  icon: asset('svg', 'image/svg+xml', FAVICON),
};
