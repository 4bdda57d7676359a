// Filters are a GET form, so that every view has an address.
import type { PropsWithChildren } from 'hono/jsx';
import { changing } from '../links.ts';
import { PERIODS } from '../periods.ts';
import { useParameter, useVisit } from '../visit.ts';
import { Icon } from './icons.tsx';
import { Written } from './text.tsx';

export const Filters = ({ children }: PropsWithChildren) => (
  <search>
    <form class="filters" action={new URL(useVisit().url).pathname} autocomplete="off" data-filters>
      {children}
      <button type="submit">Apply</button>
    </form>
  </search>
);

export const Search = ({ label }: { label: string }) => (
  <span class="search">
    <Icon name="search" />
    <input type="search" name="q" value={useParameter('q')} maxlength={200} placeholder={label} aria-label={label} />
  </span>
);

export type Choices = (readonly [value: string, label: string])[];

export const choicesOf = (names: readonly string[]): Choices => names.map((name) => [name, name]);

export const PERIOD_CHOICES: Choices = Object.entries(PERIODS).map(([name, { label }]) => [name, label]);

export const Options = ({ of, chosen }: { of: Choices; chosen: string }) => (
  <>
    {of.map(([value, text]) => (
      <option value={value} selected={value === chosen}>
        {text}
      </option>
    ))}
  </>
);

/** A value in the address that is not among the choices becomes one, so that the form never drops it. */
export function Choice({ name, label, any, of }: { name: string; label: string; any: string; of: Choices }) {
  const chosen = useParameter(name);
  if (of.length === 0 && !chosen) return null;
  const choices: Choices = [['', any], ...of];
  if (!choices.some(([value]) => value === chosen)) choices.push([chosen, chosen]);
  return (
    <select name={name} aria-label={label}>
      <Options of={choices} chosen={chosen} />
    </select>
  );
}

export const TeamChoice = ({ teams }: { teams: string[] }) => (
  <Choice name="team" label="Team" any="All teams" of={choicesOf(teams)} />
);

/** Keeps a part of the address that the form has no field for. */
export function Kept({ name }: { name: string }) {
  const value = useParameter(name);
  return value ? <input type="hidden" name={name} value={value} /> : null;
}

/** A filter that a link set, and that can be taken off. */
export function Chip({ name, label, shown }: { name: string; label: string; shown?: string }) {
  const value = useParameter(name);
  if (!value) return null;
  return (
    <>
      <Kept name={name} />
      <a class="chip" href={changing(useVisit().url, { [name]: undefined })}>
        <span class="unseen">Remove the filter </span>
        <span class="muted">{label}</span> <Written text={shown ?? value} />
        <Icon name="close" />
      </a>
    </>
  );
}
