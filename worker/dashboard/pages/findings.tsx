// The Board's shared findings: the ranked list, and the page on which one is taken down or promoted.
import type { Child } from 'hono/jsx';
import * as v from 'valibot';
import { queryOf } from '../../../schema/api.ts';
import { FindingParams, type FindingsQuery, type FleetFinding, packFrom, TakenDown } from '../../../schema/board.ts';
import { describeIssues, text } from '../../../schema/common.ts';
import { KnowledgePack } from '../../../schema/ops/coordination.ts';
import { type FindingSource, MAX_STRENGTH } from '../../../schema/strength.ts';
import { teamNames } from '../../../schema/team.ts';
import type { Database } from '../../store/database.ts';
import { listFindings, requireFinding } from '../../store/findings.ts';
import { listTeams, namesOfDevices } from '../../store/lookups.ts';
import { type Form, maySend } from '../form.ts';
import { findingLink, withQuery } from '../links.ts';
import { page } from '../page.ts';
import { Card, Command, Empty, Facts, Meter } from '../parts/blocks.tsx';
import { Chip, Choice, type Choices, Filters, Search, TeamChoice } from '../parts/filters.tsx';
import { Confirm, Field } from '../parts/forms.tsx';
import { Owner } from '../parts/owner.tsx';
import { DeviceName, LongText } from '../parts/records.tsx';
import { Pager } from '../parts/table.tsx';
import { Badge, Meta, Prose, Time, Written } from '../parts/text.tsx';
import { useVisit } from '../visit.ts';
import { plural } from '../words.ts';

const SOURCES: Record<FindingSource, string> = { note: 'Note', journal: "Subagent's result", gear: "Gear's summary" };

export const takeDown: Form = {
  path: '/board/findings/:id/take-down',
  calls: 'POST /findings/:id/take-down',
  page: '/board',
  body: ({ note }) => ({ note }),
  done(answer) {
    const { repo, copies } = v.parse(TakenDown, answer);
    const others = copies > 1 ? `, and ${plural(copies - 1, 'other')} with the same text` : '';
    return `Took down the finding in ${repo}${others}. Each device drops it at its next look, within about five minutes if it is at work.`;
  },
};

const Author = ({ of }: { of: FleetFinding }) => <Owner of={{ owner: of.author, owner_verified: of.verified }} />;

const RepoLink = ({ repo }: { repo: string }) => (
  <a href={withQuery('/board', { show: 'shared', repo })}>
    <Written text={repo} />
  </a>
);

const Use = ({ of: { uses, last_used_at } }: { of: FleetFinding }) =>
  last_used_at && uses > 0 ? (
    <>
      <Badge tone="good">Used {uses === 1 ? 'once' : plural(uses, 'time')}</Badge> {uses > 1 && 'most recently '}
      <Time at={last_used_at} />
    </>
  ) : (
    <Badge>Not used yet</Badge>
  );

const Entry = ({ found }: { found: FleetFinding }) => (
  <article class="post finding">
    <div class="strength">
      <b title={`Strength, out of ${MAX_STRENGTH}`}>
        <span class="unseen">Strength </span>
        {found.strength.toFixed(2)}
      </b>
      <Meter portions={[{ value: found.strength, tone: 'info' }]} of={MAX_STRENGTH} />
    </div>
    <div>
      <LongText text={found.text} />
      <Meta
        items={[
          SOURCES[found.source],
          <Author of={found} />,
          teamNames(found),
          <RepoLink repo={found.repo} />,
          <Time at={found.written_at} />,
        ]}
      />
      <Meta
        items={[
          <Use of={found} />,
          found.confirmations > 0 && `Confirmed by ${plural(found.confirmations, 'device')}`,
          <a href={findingLink(found.id)}>{maySend(useVisit(), takeDown) ? 'Promote or take down' : 'Details'}</a>,
        ]}
      />
    </div>
  </article>
);

const USE_CHOICES: Choices = [
  ['true', 'Used'],
  ['false', 'Not used yet'],
];
const ORDER_CHOICES: Choices = [
  ['uses', 'Most used first'],
  ['newest', 'Newest first'],
];

const NO_MATCH = { title: 'No shared finding matches', text: 'Try fewer words, or another tab.' };
const NONE_SHARED = {
  title: 'Nothing is shared yet',
  text: 'With `knowledge: { share: repo }` under `ops` in the policy, a note reaches the agents of its team:',
  run: 'holdgate note "What this session learned"',
};

export async function sharedFindings(db: Database, query: FindingsQuery, now: number): Promise<Child> {
  const [{ items, next }, teams] = await Promise.all([listFindings(db, query, now), listTeams(db)]);
  const isFiltered = query.q || query.team || query.repo || query.used || query.cursor;
  return (
    <>
      <Filters>
        <Search label="Search shared findings" />
        <TeamChoice teams={teams} />
        <Choice name="used" label="Use" any="Used or not" of={USE_CHOICES} />
        <Choice name="order" label="Order" any="Strongest first" of={ORDER_CHOICES} />
        <Chip name="repo" label="Repository" />
        <input type="hidden" name="show" value="shared" />
      </Filters>
      <Card>
        {items.map((found) => (
          <Entry found={found} />
        ))}
        {items.length === 0 && <Empty {...(isFiltered ? NO_MATCH : NONE_SHARED)} />}
      </Card>
      <Pager next={next} onward="More" />
    </>
  );
}

const PackQuery = queryOf({ keywords: v.optional(text(500)), path: v.optional(text(200)) });

/** The server has no signing key, so the page goes as far as the pack's text. */
function Promote({ found, keywords, path }: { found: FleetFinding } & v.InferOutput<typeof PackQuery>) {
  const pack = v.safeParse(KnowledgePack, packFrom(found, { keywords, paths: path ? [path] : [] }));
  return (
    <Card title="Promote into a signed pack">
      <div class="post">
        <p>
          A pack never fades, comes before every finding, and is told to all teams that work in the repository. It is
          signed with the policy, so add it where the policy is kept, and publish that:
        </p>
        <Command text={`holdgate fleet board promote ${found.id} holdgate.yaml --keywords "WORD, WORD"`} />
      </div>
      <div class="post">
        <p>Or say what brings it up, and copy the pack by hand.</p>
        <form class="fields" action={findingLink(found.id)}>
          <Field
            label="Words of a prompt"
            name="keywords"
            value={keywords}
            maxlength={500}
            placeholder="webhook, retry"
          />
          <Field label="Files being changed" name="path" value={path} maxlength={200} placeholder="src/billing/**" />
          <button type="submit">Write the pack</button>
        </form>
        {pack.success && (
          <>
            <p>
              <Prose text="Read it through, and add it to the list `ops.knowledge.packs`:" />
            </p>
            <Command text={`- ${JSON.stringify(pack.output)}`} />
          </>
        )}
        {!pack.success && (keywords || path) && (
          <p role="alert">
            <Written text={`That makes no pack: ${describeIssues(pack.issues)}`} />
          </p>
        )}
      </div>
    </Card>
  );
}

export const finding = page(
  { path: '/board/findings/:id', access: 'viewer', params: FindingParams, query: PackQuery },
  async ({ db, now, params, query }) => {
    const found = await requireFinding(db, params.id, now);
    const names = await namesOfDevices(db, [found.device]);
    const facts = {
      Strength: `${found.strength.toFixed(2)} of ${MAX_STRENGTH}`,
      Use: <Use of={found} />,
      Confirmed: found.confirmations > 0 && (
        <>
          By {plural(found.confirmations, 'device')}, {found.confirmations > 1 && 'most recently '}
          <Time at={found.confirmed_at} />
        </>
      ),
      Repository: <RepoLink repo={found.repo} />,
      Team: teamNames(found) ?? 'None',
      Author: <Author of={found} />,
      Device: <DeviceName id={found.device} names={names} />,
      Written: <Time at={found.written_at} full />,
    };
    return {
      title: 'Shared finding',
      parent: { label: 'Board', href: '/board' },
      lead: 'Written by an agent, and not signed.',
      tools: (
        <Confirm form={takeDown} params={params} label="Take down" question="Take this finding down?" tone="danger">
          <p>
            Every device drops it, the author's too, and the same text cannot be shared in this repository again. A
            record of it stays under Latest.
          </p>
          <Field label="Note for the audit log (optional)" name="note" maxlength={1000} />
        </Confirm>
      ),
      body: (
        <div class="columns">
          <div>
            <Card title={SOURCES[found.source]}>
              <p class="post long-text">
                <Written text={found.text} />
              </p>
            </Card>
            <Promote found={found} {...query} />
          </div>
          <Card>
            <Facts of={facts} />
          </Card>
        </div>
      ),
    };
  },
);
