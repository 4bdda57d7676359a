// What a signature proves is kept apart from what a publisher states.
import type { Child } from 'hono/jsx';
import { describeSource, type Provenance, subjectOf } from '../../../schema/provenance.ts';
import { Card, Empty, Facts } from './blocks.tsx';
import { Meta, Status, Written } from './text.tsx';

const MAX_SUBJECT_LENGTH = 100;

export const Stated = ({ provenance: { message, publisher, git } = {} }: { provenance: Provenance | undefined }) => (
  <Card title="Stated by the publisher" aside={<span class="muted">Not checked</span>}>
    {message || publisher || git ? (
      <Facts
        of={{
          Message: message?.split('\n').map((line) => (
            <div>
              <Written text={line} />
            </div>
          )),
          Publisher: publisher && <Written text={publisher} />,
          Commit: git && <code>{git.commit}</code>,
          Files: git && (git.clean ? 'As that commit has them' : <Status tone="warn">Uncommitted changes</Status>),
        }}
      />
    ) : (
      <Empty title="Nothing" text="Holdgate 0.1.0 signs no message, commit or name." />
    )}
  </Card>
);

const shortened = (text: string): string =>
  text.length > MAX_SUBJECT_LENGTH ? `${text.slice(0, MAX_SUBJECT_LENGTH).toWellFormed()}…` : text;

/** The same in a few words, for a row of a list. */
export const statedItems = ({ message, git }: Provenance = {}): Child[] => [
  message && <Written text={`“${shortened(subjectOf(message))}”`} />,
  git && `commit ${describeSource(git, true)}`,
];

export function StatedLine({ provenance }: { provenance: Provenance | undefined }) {
  const items = statedItems(provenance);
  if (!items.some(Boolean)) return null;
  return (
    <small>
      <Meta items={items} />
    </small>
  );
}
