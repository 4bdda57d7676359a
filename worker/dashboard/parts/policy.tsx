import type { CompiledPolicy } from '../../../schema/policy.ts';
import { plural } from '../words.ts';
import { Card, Empty, Tabs } from './blocks.tsx';
import { Badge, Meta } from './text.tsx';

const TABS = {
  '/policy': 'Releases',
  '/policy/proposals': 'Proposals',
  '/policy/signers': 'Signers',
  '/policy/rules': 'Rule health',
  '/policy/backtests': 'Backtests',
};

export const PolicyTabs = ({ current }: { current: keyof typeof TABS }) => (
  <Tabs
    label="Policy"
    tabs={Object.entries(TABS).map(([href, label]) => ({ href, label, current: href === current }))}
  />
);

export function PolicySummary({ policy: { mode, rules, ops, teams } }: { policy: CompiledPolicy }) {
  const teamCount = Object.keys(teams).length;
  return (
    <Meta
      items={[
        mode === 'enforce' ? <Badge tone="good">Enforcing</Badge> : <Badge tone="warn">Observing</Badge>,
        plural(rules.length, 'rule'),
        plural(Object.keys(ops).length, 'op'),
        teamCount > 0 && `more for ${plural(teamCount, 'team')}`,
      ]}
    />
  );
}

export const NoPolicy = () => (
  <Card>
    <Empty
      title="No policy has been published"
      text="Write one with `holdgate init`. It is signed on your machine, so it cannot be published from here:"
      run="holdgate policy publish holdgate.yaml"
    />
  </Card>
);
