import * as v from 'valibot';
import { Id } from '../../../schema/common.ts';
import type { CompiledRule } from '../../../schema/policy.ts';
import { rulesOfTeams, teamNames, teamsOf } from '../../../schema/team.ts';
import { ApiFailure } from '../../errors.ts';
import type { Database } from '../../store/database.ts';
import { namesOfDevices } from '../../store/lookups.ts';
import { findRecord } from '../../store/records.ts';
import { contentOf, findRelease } from '../../store/releases.ts';
import { sessionLink } from '../links.ts';
import { page } from '../page.ts';
import { Card, Facts } from '../parts/blocks.tsx';
import { ReleaseHeld } from '../parts/devices.tsx';
import { showValue } from '../parts/diff.tsx';
import { Owner } from '../parts/owner.tsx';
import { DeviceName, filedAt, isKind, nameOfCause, type RecordOf, rejectsBy, Verdict } from '../parts/records.tsx';
import { Code, CodeBlock, Meta, Time, Written } from '../parts/text.tsx';

type Reject = RecordOf<'reject'>;

/** As it stood in the release that the device held. A user's or a repository's own rule is not the fleet's to show. */
async function ruleBehind(db: Database, reject: Reject): Promise<CompiledRule | undefined> {
  const { serial, variant = 'stable', layer = 'fleet', rule } = reject;
  const stored = serial && layer === 'fleet' ? await findRelease(db, serial) : undefined;
  const policy = stored && contentOf(stored)[variant];
  if (!policy) return undefined;
  return (
    rulesOfTeams(policy, teamsOf(reject)).findLast(({ id }) => id === rule) ??
    policy.rules.find(({ id }) => id === rule)
  );
}

function consequence({ suppressed, lifted, failure, after_the_fact }: Reject): string | undefined {
  if (after_the_fact) return 'The call had run when the tripwire found this change.';
  if (lifted?.by === 'undo') return 'The call went ahead once the device had saved what it destroys.';
  if (lifted) return `The call went ahead under an ${lifted.by}.`;
  if (suppressed) return 'Logged but not enforced: the mode was observe, or the run was unattended.';
  return failure ? 'The call could not be judged, so on_error decided.' : undefined;
}

const written = (text: string | null | undefined) => text && <Written text={text} />;

const Rule = ({ reject, rule }: { reject: Reject; rule: CompiledRule | undefined }) => (
  <Card title={reject.rule ? 'Rule' : 'Op'} aside={<a href={rejectsBy(reject)}>All its rejects</a>}>
    <Facts
      of={{
        Name: <Code text={reject.rule ?? reject.op} />,
        Reason: written(reject.reason),
        Instead: written(rule?.instead),
        'Rule owner': written(rule?.owner),
        'Exempt teams': rule?.except_teams?.join(', '),
        Matches: rule && <Code text={showValue(rule.match)} />,
        Limit: rule?.limit && `Applies after ${rule.limit} in one session`,
        Exceptions: rule && (rule.exceptions ? `Up to ${rule.exceptions.max}, by the ${rule.exceptions.by}` : 'None'),
        'Set by': reject.layer && reject.layer !== 'fleet' && <Written text={`The ${reject.layer} policy`} />,
      }}
    />
  </Card>
);

export const reject = page(
  { path: '/rejects/:device/:id', access: 'viewer', params: v.object({ device: Id, id: Id }) },
  async ({ db, params: { device, id } }) => {
    const found = await findRecord(db, device, id);
    if (!found || !isKind('reject')(found)) {
      throw new ApiFailure(
        'not_found',
        'there is no such reject; it may have passed the time for which records are kept',
      );
    }
    const [names, rule] = await Promise.all([namesOfDevices(db, [device]), ruleBehind(db, found)]);
    const owner = names.get(device);
    return {
      title: nameOfCause(found),
      parent: { label: 'Rejects', href: '/rejects' },
      lead: <Meta items={[<Verdict reject={found} />, <Time at={filedAt(found)} />, written(consequence(found))]} />,
      tools: found.session && (
        <a class="button" href={sessionLink(found)}>
          Open the session
        </a>
      ),
      body: (
        <div class="columns">
          <div>
            <Card title="Evidence">
              <CodeBlock text={found.evidence} />
            </Card>
            <Rule reject={found} rule={rule} />
          </div>
          <Card title="Context">
            <Facts
              of={{
                Device: <DeviceName id={device} names={names} />,
                Owner: owner && <Owner of={owner} />,
                Team: teamNames(found),
                Release: <ReleaseHeld serial={found.serial} variant={found.variant} />,
                Session: found.session && <a href={sessionLink(found)}>{written(found.session)}</a>,
                Agent: written(found.agent),
                Repository: written(found.repo),
                Tool: written(found.tool),
                Event: written(found.event),
                Happened: <Time at={found.ts} full />,
                Received: <Time at={found.received_at} full />,
              }}
            />
          </Card>
        </div>
      ),
    };
  },
);
