import { awaitingFleetKey } from '../../../schema/proposal.ts';
import { SIGNERS_LEVEL, type Signer, type Signers, signerKeyText } from '../../../schema/signers.ts';
import { requireFleet } from '../../routes/fleet.ts';
import type { Database } from '../../store/database.ts';
import { countProblems } from '../../store/devices.ts';
import { listSignerSets } from '../../store/provenance.ts';
import { readReadiness } from '../../store/publishing.ts';
import { findRelease } from '../../store/releases.ts';
import { withQuery } from '../links.ts';
import { page } from '../page.ts';
import { Card, Command, Empty } from '../parts/blocks.tsx';
import { PolicyTabs } from '../parts/policy.tsx';
import { describeThreshold, namesOf } from '../parts/signers.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { Bold, Status, Time, Written } from '../parts/text.tsx';
import { plural } from '../words.ts';

const PATH = '/policy/signers';
const SETS_SHOWN = 50;

const SIGNER_COLUMNS: Column<Signer>[] = [
  {
    label: 'Signer and public key',
    kind: 'main',
    cell: ({ name, key }) => (
      <>
        <Bold text={name} />
        <small>
          <code>{signerKeyText(key)}</code>
        </small>
      </>
    ),
  },
];

const SET_COLUMNS: Column<Signers>[] = [
  { label: 'Signers', kind: 'main', cell: ({ signers }) => <Written text={namesOf(signers)} /> },
  { label: 'Version', kind: 'number', cell: ({ version }) => version },
  { label: 'Needed', kind: 'named', cell: describeThreshold },
  { label: 'Proposed', kind: 'named', cell: ({ created_at }) => <Time at={created_at} /> },
];

const Enforcement = ({ behind }: { behind: number }) => (
  <Card title="Devices">
    <p class="padded">
      {behind === 0 ? (
        <Status tone="good">Every device that has reported enforces these signers.</Status>
      ) : (
        <>
          <a href={withQuery('/devices', { problem: 'signers_unknown' })}>
            <Status tone="warn">{plural(behind, 'device')} not enforcing these signers</Status>
          </a>
          <small>
            A device of 0.1.0 trusts the fleet's key alone until <code>holdgate upgrade</code> is run there. A newer one
            follows at its next poll.
          </small>
        </>
      )}
    </p>
  </Card>
);

/** Nothing, unless a device that is too old for signers is refusing the newest release. */
async function askForFleetKey(db: Database) {
  const [{ serial, public_key }, { too_old }] = await Promise.all([requireFleet(db), readReadiness(db, SIGNERS_LEVEL)]);
  const newest = too_old > 0 && (await findRelease(db, serial));
  const id = newest && (await awaitingFleetKey(newest.release, public_key));
  if (!id) return null;
  return (
    <Card title={`Release ${serial} lacks the fleet's key`}>
      <div class="padded">
        <p>Devices of 0.1.0 refuse it and keep their last release, until somebody who has that key runs:</p>
        <Command text={`holdgate policy approve ${id}`} />
      </div>
    </Card>
  );
}

export const signers = page({ path: PATH, access: 'viewer' }, async ({ db, now }) => {
  const [current, ...earlier] = (await listSignerSets(db)).toReversed();
  const heading = { title: 'Signers', tools: <PolicyTabs current={PATH} /> };
  if (!current) {
    const text = 'Whoever holds it can publish alone. To name signers, and need several of them for a release:';
    return {
      ...heading,
      body: (
        <Card>
          <Empty title="The fleet has one signing key" text={text} run="holdgate fleet signers --help" />
        </Card>
      ),
    };
  }
  const problems = await countProblems(db, undefined, now);
  return {
    ...heading,
    lead: `A release, or a change to this list, needs ${describeThreshold(current)} to sign. Each device checks.`,
    body: (
      <>
        <Card title="In force" aside={<span class="muted">Version {current.version}</span>}>
          <Table rows={current.signers} columns={SIGNER_COLUMNS} />
        </Card>
        <Enforcement behind={problems.signers_unknown} />
        {await askForFleetKey(db)}
        {earlier.length > 0 && (
          <Card title="Earlier">
            <Table rows={earlier.slice(0, SETS_SHOWN)} columns={SET_COLUMNS} />
          </Card>
        )}
      </>
    ),
  };
});
