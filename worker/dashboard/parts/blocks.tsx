// The boxes that pages are made of.
import type { Child, PropsWithChildren } from 'hono/jsx';
import { Prose, type Tone } from './text.tsx';

export const Card = ({ title, aside, children }: PropsWithChildren<{ title?: string; aside?: Child }>) => (
  <section class="card">
    {title && (
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
    )}
    {children}
  </section>
);

/** The script shows the button where it can make it work. */
export const Command = ({ text }: { text: string }) => (
  <div class="command">
    <code>{text}</code>
    <button type="button" class="small" data-copy hidden>
      Copy
    </button>
  </div>
);

export type EmptyState = { title: string; text?: string; run?: string };

/** Says why there is nothing, and what to run next. */
export const Empty = ({ title, text, run }: EmptyState) => (
  <div class="empty">
    <strong>{title}</strong>
    {text && (
      <p>
        <Prose text={text} />
      </p>
    )}
    {run && <Command text={run} />}
  </div>
);

/** Absent values are left out. */
export const Facts = ({ of }: { of: Record<string, Child> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([label, value]) =>
        (value || value === 0) && (
          <div>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

interface FigureProps {
  label: Child;
  value: string;
  note: string;
  href?: string;
}

export function Figure({ label, value, note, href }: FigureProps) {
  const Tag = href ? 'a' : 'div';
  return (
    <Tag class="figure" href={href}>
      <span>{label}</span>
      <b>{value}</b>
      <small>{note}</small>
    </Tag>
  );
}

interface Portion {
  value: number;
  tone: Tone | 'enforced' | 'suppressed';
}

/** A bar that restates figures beside it. It is SVG because the content security policy allows no `style`. */
export function Meter({ portions, of }: { portions: Portion[]; of: number }) {
  const width = (value: number): string => `${of > 0 ? ((100 * value) / of).toFixed(2) : 0}%`;
  const before = (index: number): number => portions.slice(0, index).reduce((sum, { value }) => sum + value, 0);
  return (
    <svg class="meter" aria-hidden="true">
      {portions.map(({ value, tone }, index) => (
        <rect class={tone} x={width(before(index))} width={width(value)} height="100%" />
      ))}
    </svg>
  );
}

export const Tabs = ({ label, tabs }: { label: string; tabs: { label: string; href: string; current: boolean }[] }) => (
  <nav class="tabs" aria-label={label}>
    {tabs.map(({ label, href, current }) => (
      <a href={href} aria-current={current ? 'true' : undefined}>
        {label}
      </a>
    ))}
  </nav>
);
