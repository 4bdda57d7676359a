// What a signature proves is kept apart from what a publisher states.
import type { Child } from 'hono/jsx';
import { describeSource, type Provenance, subjectOf } from '../../../schema/provenance.ts';
import { Card, Empty, Facts } from './blocks.tsx';
import { Badge, Meta, Written } from './text.tsx';

const Uncommitted = () => <Badge tone="warn">Uncommitted changes</Badge>;

export const Stated = ({ provenance: { message, publisher, git } = {} }: { provenance: Provenance | undefined }) => (
  <Card title="Stated by the publisher" aside={<span class="muted">Signed, but not checked</span>}>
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
          Files: git && (git.clean ? 'As that commit has them' : <Uncommitted />),
        }}
      />
    ) : (
      <Empty title="Nothing" text="Holdgate 0.1.0 signs no message, commit or name." />
    )}
  </Card>
);

/** The same in a few words, for a row of a list. */
export const statedItems = ({ message, git }: Provenance = {}): Child[] => [
  message && <Written text={`“${subjectOf(message)}”`} />,
  git && `commit ${describeSource(git, true)}`,
];

export function StatedLine({ provenance }: { provenance: Provenance | undefined }) {
  const items = statedItems(provenance);
  if (!items.some(Boolean)) return null;
  return (
    <small class="line">
      <Meta items={items} />
    </small>
  );
}
