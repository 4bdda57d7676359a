import * as v from 'valibot';
import { queryOf } from '../../../schema/api.ts';
import { describeOwner } from '../../../schema/owner.ts';
import { Report, ReportsQuery } from '../../../schema/report.ts';
import { teamNames } from '../../../schema/team.ts';
import { listTeams } from '../../store/lookups.ts';
import { listReports } from '../../store/reports.ts';
import { type Form, maySend } from '../form.ts';
import { withQuery } from '../links.ts';
import { PAGE_SIZE, page } from '../page.ts';
import { Card, Empty, Tabs } from '../parts/blocks.tsx';
import { DeviceLink, titleOf } from '../parts/devices.tsx';
import { Filters, Kept, TeamChoice } from '../parts/filters.tsx';
import { Confirm, Field } from '../parts/forms.tsx';
import { Owner } from '../parts/owner.tsx';
import { LongText } from '../parts/records.tsx';
import { Pager } from '../parts/table.tsx';
import { Code, CodeBlock, Meta, Time, Written } from '../parts/text.tsx';

const PATH = '/reports';

export const closeReport: Form = {
  path: '/reports/:id/close',
  calls: 'POST /reports/:id/close',
  page: PATH,
  body: ({ reply }) => ({ reply }),
  done(answer) {
    const { rule, device } = v.parse(Report, answer);
    return `Closed the report of ${rule} from ${describeOwner(device)} on ${titleOf(device)}. The device hears of it if it polls within 30 days.`;
  },
};

function Entry({ report }: { report: Report }) {
  const { id, rule, device, reason, evidence, reply, closed_at, closed_by } = report;
  return (
    <article class="post request">
      <div>
        <p>
          <Owner of={device} bold /> says that <Code text={rule} /> was wrong
        </p>
        {reason && <LongText text={reason} />}
        {evidence && <CodeBlock text={evidence} />}
        <Meta
          items={[
            <DeviceLink device={device} />,
            teamNames(device),
            report.rule_owner && <Written text={`Rule owner: ${report.rule_owner}`} />,
            <Time at={report.received_at} />,
            <a href={withQuery('/rejects', { device: device.id })}>This device's rejects</a>,
          ]}
        />
        {closed_at && (
          <p>
            Closed <Time at={closed_at} />{' '}
            <Written text={`by ${closed_by}${reply ? `: ${reply}` : ', without a reply.'}`} />
          </p>
        )}
      </div>
      {!closed_at && (
        <Confirm form={closeReport} params={{ id }} label="Answer" question="Close this report?">
          <p>The developer is told, and shown your reply. It lifts no rule.</p>
          <Field label="Reply (optional)" name="reply" maxlength={1000} />
        </Confirm>
      )}
    </article>
  );
}

const { team, cursor } = ReportsQuery.entries;
const TABS = { open: 'Waiting', closed: 'Closed' };

export const reports = page(
  { path: PATH, access: 'viewer', query: queryOf({ state: v.optional(Report.entries.state, 'open'), team, cursor }) },
  async (visit) => {
    const { db, query } = visit;
    const [{ items, next }, teams] = await Promise.all([
      listReports(db, { ...query, limit: PAGE_SIZE }),
      listTeams(db),
    ]);
    const tabs = Object.entries(TABS).map(([state, label]) => ({
      label,
      href: withQuery(PATH, { state, team: query.team }),
      current: state === query.state,
    }));
    return {
      title: 'Reports',
      lead: `Refusals that developers say were wrong.${maySend(visit, closeReport) ? '' : ' Answering needs the role approver.'}`,
      tools: <Tabs label="Reports" tabs={tabs} />,
      body: (
        <>
          <Filters>
            <Kept name="state" />
            <TeamChoice teams={teams} />
          </Filters>
          <Card>
            {items.map((report) => (
              <Entry report={report} />
            ))}
            {items.length === 0 && (
              <Empty
                title={query.state === 'open' ? 'No report is waiting' : 'No report has been closed'}
                text="A developer who is refused wrongly can say so:"
                run={'holdgate report --reason "Why"'}
              />
            )}
          </Card>
          <Pager next={next} />
        </>
      ),
    };
  },
);
