import type { PropsWithChildren } from 'hono/jsx';
import { type FieldChange, type PolicyChange, type ScriptChange, scriptChanges } from '../../../schema/policy-diff.ts';
import { capitalised } from '../words.ts';
import { Empty } from './blocks.tsx';
import { Badge, Bold, Code, type Tone, Written } from './text.tsx';

const TONES: Record<PolicyChange['change'], Tone> = { added: 'good', removed: 'bad', changed: 'warn' };
/** A diff with more changes than this shows each one folded, since one pack can add dozens of rules. */
const MAX_OPEN_CHANGES = 12;
const MAX_VALUE_LENGTH = 4000;

/** On one line, in YAML's flow style. */
function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value).map(([key, part]) => `${key}: ${flow(part)}`);
    return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
  }
  return typeof value === 'string' && /^[\w./-]+$/.test(value) ? value : JSON.stringify(value);
}

export function showValue(value: unknown): string {
  const text = typeof value === 'string' ? value : flow(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}… (${text.length} characters)` : text;
}

const Lines = ({ field, before, after }: FieldChange) => (
  <>
    {before !== undefined && (
      <del>
        <Code text={`${field}: ${showValue(before)}`} />
      </del>
    )}
    {after !== undefined && (
      <ins>
        <Code text={`${field}: ${showValue(after)}`} />
      </ins>
    )}
  </>
);

type EntryProps = PropsWithChildren<Pick<PolicyChange, 'change' | 'name' | 'effect'> & { what: string; open: boolean }>;

const Entry = ({ change, name, what, effect, open, children }: EntryProps) => (
  <details open={open}>
    <summary>
      <Badge tone={TONES[change]}>{capitalised(change)}</Badge>
      <Bold text={name} />
      <span class="muted">{what}</span>
      {effect && <Written text={effect} />}
    </summary>
    {children}
  </details>
);

const Script = ({ script: { path, change, lines }, open }: { script: ScriptChange; open: boolean }) => (
  <Entry change={change} name={path} what="script" open={open}>
    {lines.map((line) => {
      const Tag = line.change === 'added' ? 'ins' : 'del';
      return (
        <Tag>
          <Code text={`${line.number}: ${line.text}`} />
        </Tag>
      );
    })}
  </Entry>
);

function Change({ of, open }: { of: PolicyChange; open: boolean }) {
  const scripts = scriptChanges(of);
  if (scripts)
    return (
      <>
        {scripts.map((script) => (
          <Script script={script} open={open} />
        ))}
      </>
    );
  const { kind, team, fields } = of;
  return (
    <Entry {...of} what={team === null ? kind : `${kind} for team ${team}`} open={open}>
      {fields.map((field) => (
        <Lines {...field} />
      ))}
    </Entry>
  );
}

export function Diff({ changes }: { changes: PolicyChange[] }) {
  if (changes.length === 0) return <Empty title="The policy is the same" />;
  return (
    <div class="diff">
      {changes.map((change) => (
        <Change of={change} open={changes.length <= MAX_OPEN_CHANGES} />
      ))}
    </div>
  );
}
