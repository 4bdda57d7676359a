// Small pieces of running text. JSX escapes every value, and nothing in the dashboard turns that off.
import type { Child, PropsWithChildren } from 'hono/jsx';
import { useVisit } from '../visit.ts';
import { fullTime, relativeTime } from '../words.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

/** Controls, zero-width spaces and bidirectional overrides, which could make a command read as another. */
const INVISIBLE = /([^\P{Cc}\t\n]|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff])/u;

const codePoint = (char: string): string => `U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;

/** What a device or an agent wrote, with nothing in it hidden and no effect on the text around it. */
export function Written({ text }: { text: string }) {
  const pieces = text.replaceAll('\r\n', '\n').split(INVISIBLE);
  return (
    <bdi>{pieces.map((piece, index) => (index % 2 ? <span class="control">{codePoint(piece)}</span> : piece))}</bdi>
  );
}

export const Code = ({ text }: { text: string }) => (
  <code>
    <Written text={text} />
  </code>
);

export const Bold = ({ text }: { text: string }) => (
  <b>
    <Written text={text} />
  </b>
);

export const CodeBlock = ({ text }: { text: string }) => (
  <pre class="evidence">
    <Code text={text} />
  </pre>
);

/** The dashboard's own words, with commands in backticks. They can name what a device wrote. */
export const Prose = ({ text }: { text: string }) => (
  <>
    {text
      .replace(RegExp(INVISIBLE, 'gu'), codePoint)
      .split('`')
      .map((piece, index) => (index % 2 ? <code>{piece}</code> : piece))}
  </>
);

export const Badge = ({ tone = 'plain', children }: PropsWithChildren<{ tone?: Tone }>) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Status = ({ tone, children }: PropsWithChildren<{ tone: Tone }>) => (
  <span class={`status ${tone}`}>{children}</span>
);

export const None = ({ children = '–' }: PropsWithChildren) => <span class="none">{children}</span>;

export function Time({ at, full }: { at: string; full?: boolean }) {
  const time = Date.parse(at);
  const [exact, rough] = [fullTime(time), relativeTime(time, useVisit().now)];
  return (
    <time datetime={at} title={full ? rough : exact}>
      {full ? exact : rough}
    </time>
  );
}

/** Short facts on one line. Absent ones are left out. */
export const Meta = ({ items }: { items: Child[] }) => (
  <span class="meta">{items.map((item) => item && <span>{item}</span>)}</span>
);
