// What a command takes from the machine's state or leaves in it: its branch, its cluster, the hosts that it reaches.
import type { Running } from '../invoke.ts';
import { noteBranch } from './git-branch.ts';
import { gitHosts } from './git-remotes.ts';
import { kubeContext } from './kube-context.ts';
import { packageHosts } from './package-hosts.ts';

export function applyFacts(running: Running): void {
  if (running.program === 'git') gitHosts(running);
  else packageHosts(running);
  // Another machine has its own checkouts and kubeconfig.
  if (running.context.scope.elsewhere) return;
  if (running.program === 'git' || running.program === 'gh') noteBranch(running);
  else kubeContext(running);
}
