/** Where a package manager's command line can name a host. A default registry that the call does not name is none. */
export interface PackageSource {
  /** It goes to the network when one of its first operands is among these words. Without them, it always does. */
  verbs?: string;
  /** It also does so with no operand at all, as `yarn` does. */
  isBareInstall?: true;
  /** It runs the package that it names, so the words after that one are the package's own. */
  runners?: string;
  /** Variables whose values are, or list, addresses. Letter case is ignored. */
  variables?: RegExp;
  /** Options whose values are addresses even without a scheme. */
  hostOptions?: string;
  /** Options whose URLs it does not contact. */
  inertOptions?: string;
  /** The verbs whose operands are Go modules, which start with their host. */
  modules?: string;
  /** `config set` with an address holds for later steps of every program with the same name here. */
  settings?: string;
}

const npmVariables =
  /^(?:(?:p?npm|bun)_config_(?:.*:)?registry|yarn_(?:npm_)?(?:registry|registry_server|publish_registry)|corepack_npm_registry)$/i;
const npm: PackageSource = {
  verbs: `install i in add ci clean-install install-test it update up upgrade view info show v search outdated audit pack publish
    pub unpublish deprecate dist-tag login adduser whoami ping fetch dedupe exec x dlx create init`,
  runners: 'exec x dlx create init',
  variables: npmVariables,
  settings: 'npm',
};

const pythonVariables =
  /^(?:(?:pip|uv)_(?:(?:extra_)?index_url|find_links|(?:default_)?index|publish_url)|pipenv_pypi_mirror|pdm_pypi_url|twine_repository_url|poetry_repositories_\w+_url)$/i;
const python: PackageSource = {
  verbs: 'install download wheel index add sync lock compile update upgrade inject publish upload run',
  runners: 'run',
  variables: pythonVariables,
  settings: 'pip',
};

export const packageSources: Readonly<Record<string, PackageSource>> = {
  'npm pnpm bun': npm,
  'yarn yarnpkg': { ...npm, isBareInstall: true },
  'npx pnpx bunx': { variables: npmVariables, runners: '*', settings: 'npm' },
  deno: { verbs: 'install add cache', variables: /^(?:npm_config_registry|jsr_url)$/i },
  'pip uv pipx poetry pdm pipenv rye twine': python,
  'pip-compile pip-sync easy_install': { variables: pythonVariables, settings: 'pip' },
  uvx: { variables: pythonVariables, runners: '*' },
  'conda mamba micromamba pixi': {
    verbs: 'install create update upgrade search add',
    variables: /^conda_(?:channels|channel_alias)$/i,
    settings: 'conda',
  },
  cargo: {
    verbs: 'install binstall add fetch update search publish login build check test',
    runners: 'test',
    variables: /^cargo_registr(?:y|ies_\w+)_index$/i,
  },
  rustup: { verbs: 'install update add', variables: /^rustup_(?:dist_server|update_root)$/i },
  go: {
    verbs: 'get install mod run',
    runners: 'run',
    variables: /^goproxy$/i,
    modules: 'get install run mod',
    settings: 'go',
  },
  'gem bundle bundler': {
    verbs: 'install update add fetch push search sources',
    variables: /^(?:rubygems_host|bundle_mirror__\w+)$/i,
    settings: 'gem',
  },
  composer: { verbs: 'install require update create-project', settings: 'composer' },
  'dotnet nuget': { verbs: 'restore add install update push', runners: 'run', settings: 'nuget' },
  'mvn mvnw': {
    verbs: 'dependency:get dependency:copy deploy deploy:deploy-file archetype:generate',
    variables: /^mvnw_repourl$/i,
  },
  'dart flutter': { verbs: 'pub', variables: /^pub_hosted_url$/i },
  'brew apk dnf yum zypper rpm pacman snap flatpak add-apt-repository cpanm luarocks opam choco scoop pod ansible-galaxy':
    {
      variables: /^homebrew_(?:bottle|api|artifact)_domain$/i,
    },
  helm: {
    verbs: 'add install upgrade pull fetch push show inspect template login',
    inertOptions: '--set --set-string --set-json --set-literal --description',
  },
  'kubectl oc kustomize': {
    verbs: 'apply create replace delete diff kustomize build',
    inertOptions: '--from-literal --docker-server --annotation --rule',
    runners: 'create',
  },
  'svn hg fossil': { verbs: 'checkout co export clone pull push import' },
  'terraform tofu': { verbs: 'init mirror lock' },
  nix: { verbs: 'run build shell develop install copy', runners: 'run' },
  'pre-commit': { verbs: 'try-repo' },
  gh: { verbs: 'clone api auth', hostOptions: '--hostname', variables: /^gh_host$/i, runners: 'api' },
};
