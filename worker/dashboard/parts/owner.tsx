import { type Owned, ownerOf } from '../../../schema/owner.ts';
import { Badge, Bold, Written } from './text.tsx';

/** The badge comes first and is always there, so that a declared name can neither imitate it nor push it out of sight. */
export function Owner({ of, bold }: { of: Owned; bold?: boolean }) {
  const Name = bold ? Bold : Written;
  return (
    <>
      {of.owner_verified ? <Badge tone="good">Verified</Badge> : <Badge>Self-declared</Badge>}{' '}
      <Name text={ownerOf(of)} />
    </>
  );
}
