// A command that names no context acts on the current one, so rules see that as its `--context`.
import { UNKNOWN } from '../../base/unknown.ts';
import type { Running } from '../invoke.ts';
import { plainUnknowns } from '../value.ts';

const LARGEST_KUBECONFIG = 4_000_000;

/** The option by which each program names a context. */
const CONTEXT_OPTIONS = new Map([
  ...['kubectl', 'oc', 'kubecolor', 'flux', 'istioctl', 'stern', 'k9s'].map((name) => [name, '--context'] as const),
  ...['helm', 'helmfile', 'skaffold'].map((name) => [name, '--kube-context'] as const),
]);

function kubeconfigs({ values, run, builder, context }: Running): string[] {
  const named = values('--kubeconfig').at(-1) || run.env.get('KUBECONFIG');
  const { home } = context.analysis.world;
  const files = named?.split(':').filter(Boolean) ?? [`${home}/.kube/config`];
  return files.map((file) => builder.look(file.replace(/^~(?=\/)/, () => home)).real);
}

/** The first file that has a current context decides. Nothing else in it is looked at. */
function currentContexts(running: Running, fact = 'context'): string[] {
  const { files, world } = running.context.analysis;
  for (const file of kubeconfigs(running)) {
    const contexts = files.facts.get(`${fact} ${file}`, () => {
      if (fact !== 'context') return [];
      const text = running.builder.saved(file)?.text ?? world.disk.readText(file, LARGEST_KUBECONFIG) ?? '';
      const name = /(?:^|")current-context"?:[ \t]*["']?([^\s"',#]+)/m.exec(text)?.[1];
      return name ? [name] : files.isChanged(file) || file.includes(UNKNOWN) ? [UNKNOWN] : [];
    });
    if (contexts.length > 0) return contexts;
  }
  return [];
}

/** The context that a command makes current. Cloud tools name it after the cluster. */
function contextChosen({ program, run, values, has }: Running): string | undefined {
  if (!/^(?:kube|oc$|aws$|gcloud$|az$|kind$|k3d$|minikube$)/.test(program)) return undefined;
  const line = `${program.replace(/^(?:oc|kubecolor)$/, 'kubectl')} ${run.operands.join(' ')}`;
  const option = (...names: string[]): string | undefined => names.flatMap(values).at(-1);
  const word = (pattern: RegExp): string | undefined => pattern.exec(line)?.[1];
  if (/^aws eks update-kubeconfig/.test(line))
    return (
      option('--alias') ??
      `arn:aws:eks:${option('--region') ?? UNKNOWN}:${UNKNOWN}:cluster/${option('--name') ?? UNKNOWN}`
    );
  if (/^az aks get-credentials/.test(line)) return option('--context') ?? option('--name') ?? UNKNOWN;
  if (/^kind create cluster/.test(line)) return `kind-${option('--name', '-n') ?? 'kind'}`;
  if (/^k3d cluster create/.test(line)) return `k3d-${run.operands[2] ?? 'k3s-default'}`;
  if (/^minikube start/.test(line)) return option('--profile', '-p') ?? 'minikube';
  const cluster = word(/^gcloud (?:beta )?container clusters get-credentials (\S+)/);
  if (cluster)
    return `gke_${option('--project') ?? UNKNOWN}_${option('--zone', '--region', '--location') ?? UNKNOWN}_${cluster}`;
  if (has('-d')) return undefined;
  return word(/^(?:kubectl config (?:use-context|use|set current-context)|kubectl ctx|kubectx) ([^\s=]+)$/);
}

export function kubeContext(running: Running): void {
  const { program, parsed, run, context } = running;
  const chosen = contextChosen(running);
  if (chosen !== undefined) {
    const { facts } = context.analysis.files;
    const [file] = kubeconfigs(running);
    const next = chosen === '-' ? currentContexts(running, 'previous context') : [plainUnknowns(chosen)];
    facts.set(`previous context ${file}`, ...currentContexts(running));
    facts.set(`context ${file}`, ...(next.length > 0 ? next : [UNKNOWN]));
    return;
  }
  const option = CONTEXT_OPTIONS.get(program);
  // `kubectl config` works on the file, and not on a cluster.
  if (!option || parsed.options.has(option) || run.operands[0] === 'config') return;
  const named = option === '--kube-context' ? run.env.get('HELM_KUBECONTEXT') : undefined;
  const contexts = named ? [named] : currentContexts(running);
  if (contexts.length > 0) parsed.options.set(option, contexts);
}
