// What the overview shows until the fleet has a key, a policy and a device.
import { Card, Command } from './blocks.tsx';
import { Icon } from './icons.tsx';
import { Prose } from './text.tsx';

export function Setup({ done, origin }: { done: Record<'fleet' | 'policy' | 'device', boolean>; origin: string }) {
  const steps = [
    {
      done: done.fleet,
      title: 'Create the fleet',
      text: 'On your own machine, with `HOLDGATE_ADMIN_TOKEN` in the environment. The signing key stays there.',
      run: `holdgate fleet init ${origin}`,
    },
    {
      done: done.policy,
      title: 'Publish a policy',
      text: '`holdgate init` writes one that only observes.',
      run: 'holdgate policy publish holdgate.yaml',
    },
    {
      done: done.device,
      title: 'Invite devices',
      text: 'Each runs `holdgate join CODE --install` with the code that this prints.',
      run: 'holdgate fleet invite',
    },
  ];
  return (
    <Card title="Set up the fleet">
      <ol class="steps">
        {steps.map(({ done, title, text, run }, index) => (
          <li>
            <span class={done ? 'mark good' : 'mark plain'}>{done ? <Icon name="check" /> : index + 1}</span>
            <div>
              <b>{done ? `${title}: done` : title}</b>
              {!done && (
                <>
                  <p class="muted">
                    <Prose text={text} />
                  </p>
                  <Command text={run} />
                </>
              )}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
