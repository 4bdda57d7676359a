// A container that is started for one command is thrown away with its files. Only what is mounted into it outlives it.
import { isWithin } from '../base/paths.ts';
import type { Running } from './invoke.ts';
import { trimEnd } from './value.ts';

function startsContainer({ program, parsed: { subcommand } }: Running): boolean {
  // A Compose service brings volumes that the command line does not show.
  return (
    /^(?:docker|podman|nerdctl|kubectl|oc)$/.test(program) && subcommand.at(-1) === 'run' && subcommand[0] !== 'compose'
  );
}

/** Takes the paths that lie in no mount from the steps that this program runs in a new container. */
export function dropUnmountedPaths(running: Running): void {
  if (!startsContainer(running) || running.has('--volumes-from')) return;
  const { values, builder, context } = running;
  const mounts = [
    ...values('--volume').map((volume) => volume.split(':')[1]),
    ...values('--mount').map((mount) => /(?:^|,)(?:target|destination|dst)=([^,]+)/.exec(mount)?.[1]),
  ].flatMap((path) => (path ? trimEnd(path, '/') || '/' : []));
  const mayBeMounted = (path: string): boolean =>
    mounts.some((mount) => path[0] !== '/' || isWithin(path, mount) || isWithin(mount, path));
  const { steps } = context.analysis;
  for (const step of steps.slice(steps.lastIndexOf(builder.step) + 1)) {
    if (step.remotePaths) step.remotePaths = step.remotePaths.filter(({ path }) => mayBeMounted(path));
  }
}
