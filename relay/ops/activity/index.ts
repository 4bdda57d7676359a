import type { SettingsOf } from '../../../schema/ops.ts';
import { isActive } from '../../engine/layer.ts';
import type { Op } from '../../engine/op.ts';
import { describeActivity } from '../../policy/activity.ts';

/**
 * It only tells the user, once and again whenever what goes up changes. The calls are queued by `hook/call-trace.ts`,
 * since an op runs before the answer.
 */
export const activity: Op<SettingsOf<'activity'>> = {
  name: 'activity',
  skipsToolCalls: true,
  record({ event, unattended, layers, services, notify, write }) {
    if ((event.kind !== 'session_start' && event.kind !== 'prompt') || unattended) return;
    const fleet = layers.filter(isActive).find(({ name }) => name === 'fleet');
    const disclosure = fleet && describeActivity(fleet.policy);
    if (!disclosure || services.store().facts.get('activity_disclosed') === disclosure) return;
    notify(
      `Holdgate: your fleet's policy records activity. ${disclosure} \`holdgate status --uploads\` shows what is sent.`,
    );
    write(({ facts }) => facts.set('activity_disclosed', disclosure));
  },
};
