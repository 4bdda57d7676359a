import type { Child, JSX, PropsWithChildren } from 'hono/jsx';
import { randomHex } from '../../../schema/bytes.ts';
import { type Form, maySend } from '../form.ts';
import { fillPath } from '../links.ts';
import { FORM_ID_FIELD } from '../sent-forms.ts';
import { useVisit } from '../visit.ts';
import { type Choices, Options } from './filters.tsx';

interface Target {
  form: Form;
  params?: Record<string, string | number>;
}

/** A form that changes something. It is left out for a role that its route would refuse. */
export function Post({ form, params = {}, class: style, children }: PropsWithChildren<Target & { class?: string }>) {
  if (!maySend(useVisit(), form)) return null;
  return (
    <form method="post" action={fillPath(form.path, params)} class={style}>
      <input type="hidden" name={FORM_ID_FIELD} value={randomHex(16)} />
      {children}
    </form>
  );
}

interface Question extends Target {
  label: string;
  question: Child;
  tone?: 'danger';
}

/** For what cannot be undone: a button that opens the question, with no script. */
export function Confirm({ label, question, tone, children, ...target }: PropsWithChildren<Question>) {
  const id = `confirm${fillPath(target.form.path, target.params ?? {}).replaceAll('/', '-')}`;
  return (
    <Post {...target}>
      <button type="button" class={tone} popovertarget={id} popovertargetaction="show">
        {label}
      </button>
      <div id={id} popover="auto" role="alertdialog" aria-labelledby={`${id}-question`}>
        <strong id={`${id}-question`}>{question}</strong>
        {children}
        <div class="buttons">
          <button type="button" popovertarget={id} popovertargetaction="hide">
            Cancel
          </button>
          <button type="submit" class={`primary ${tone ?? ''}`}>
            {label}
          </button>
        </div>
      </div>
    </Post>
  );
}

type InputProps = JSX.IntrinsicElements['input'] & { label: string; name: string };

export function Field({ label, value, ...input }: InputProps) {
  const { typed } = useVisit();
  return (
    <label class="field">
      <span>{label}</span>
      <input type="text" autocomplete="off" {...input} value={typed?.[input.name] ?? value} />
    </label>
  );
}

export const Select = ({ label, name, of, value }: { label: string; name: string; of: Choices; value: string }) => (
  <label class="field">
    <span>{label}</span>
    <select name={name}>
      <Options of={of} chosen={useVisit().typed?.[name] ?? value} />
    </select>
  </label>
);

/** A field for the names of teams, with commas between them, which suggests the teams that are in use. */
export const TeamField = ({ teams, value }: { teams: string[]; value?: string }) => (
  <>
    <Field label="Team" name="team" value={value} list="teams" maxlength={1400} placeholder="None, or web, sre" />
    <datalist id="teams">
      {teams.map((team) => (
        <option value={team} />
      ))}
    </datalist>
  </>
);

export const lifetimes = (...days: number[]): Choices =>
  days.map((count) => [String(count * 86_400), count === 1 ? 'In 1 day' : `In ${count} days`]);
