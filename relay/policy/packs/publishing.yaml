description: Leaves releases, and changes to protected branches, to people and pipelines.

rules:
  - id: package-release
    action: deny
    reason: A published version is public at once, and cannot be taken back.
    instead: Check the package with `npm publish --dry-run` or the like, and leave the release to the pipeline.
    match:
      run:
        - "{npm,pnpm,yarn,bun,deno,jsr,lerna,changeset,vsce,ovsx} publish"
        - yarn npm publish
        - yarn workspace * publish
        - "{cargo,poetry,uv,hatch,flit,pdm} publish"
        - cargo +* publish
        - "{twine,maturin} {upload,publish}"
        - "{gem,nuget,helm} push"
        - dotnet nuget push
        - pod trunk push
        - mix hex.publish
        - "{dart,flutter} pub publish"
        - { program: [mvn, mvnw], operands: [deploy, "release:perform"] }
        - { program: [gradle, gradlew], operands: ["{,*:}publish*", "!*ToMavenLocal"] }
        - { program: goreleaser, subcommand: release, options: { --snapshot: false } }
        - { program: [semantic-release, release-it], options: { --version: false } }
      not:
        - &rehearsal
          run: { options: [--dry-run, --help, -h] }
          not: { run: { options: { --dry-run: "false" } } }
        - &localRegistry
          run:
            - options: { --registry: &local "{http,https,oci}://{localhost,127.0.0.1}{,:[0-9]*,/*}" }
            - options: { --repository-url: *local }
            - options: { --publish-url: *local }
            - options: { --index: *local }
            - options: { --host: *local }
            - options: { --source: [*local, ./*, ../*, /*] }
            - env: { "{npm_config_registry,NPM_CONFIG_REGISTRY}": *local }
            - { program: helm, operands: *local }
        - run:
            - { program: [semantic-release, release-it], options: -d }
            - { program: goreleaser, options: { --skip: "*publish*" } }
        - run: [mvn, mvnw]
          content: '^-D(altDeploymentRepository=.*::file:|dryRun(=true)?$|maven\.deploy\.skip(=true)?$)'
    examples:
      match: [npm publish, pnpm -r publish --access public, cargo publish -p core, python -m twine upload dist/*]
      pass:
        - npm publish --dry-run
        - npm publish --registry http://localhost:4873
        - npm pack
        - npm run publish-docs
        - cargo publish -n
        - ./gradlew publishToMavenLocal

  - id: package-withdrawal
    action: deny
    reason: This changes what everyone who installs the package gets.
    instead: Look with `npm view NAME`, and tell the user what should change.
    match:
      run:
        - "{npm,pnpm} {unpublish,deprecate}"
        - npm {dist-tag,owner} {add,set,rm,remove}
        - "{cargo,gem} yank"
        - dotnet nuget delete
      not: [*rehearsal, *localRegistry]
    examples:
      match: [npm unpublish shop@1.0.0, npm dist-tag add shop@2.0.0 latest, cargo yank --version 1.0.0]
      pass: [npm dist-tag ls, npm view shop]

  - id: image-push
    action: ask
    reason: A pushed image can replace the one that deployments pull.
    instead: Build it locally with `docker build -t NAME .`, and let the pipeline push.
    match:
      run:
        - { program: &docker [docker, podman, nerdctl, buildah], subcommand: [push, "{image,manifest,compose} push"] }
        - { program: *docker, subcommand: [build, "buildx {build,bake}"], options: --push }
      not:
        - *rehearsal
        - run: { operands: &localImage "{localhost,127.0.0.1}:*" }
        - run: [{ options: { -t: *localImage } }, { options: { --tag: *localImage } }]
          not:
            {
              run:
                [{ options: { -t: "!{localhost,127.0.0.1}:*" } }, { options: { --tag: "!{localhost,127.0.0.1}:*" } }],
            }
    examples:
      match: [docker push example/shop:latest, docker buildx build --push -t example/shop .]
      pass: [docker build -t shop ., "docker push localhost:5000/shop", docker pull example/shop]

  - id: protected-branch
    action: deny
    reason: Changes reach this branch through a pull request.
    instead: Push a branch of your own with `git push -u origin HEAD:my-change`, then run `gh pr create`.
    match:
      run: git push
      any:
        - run: { operands: "{,+,*:}{,refs/heads/}{main,master,trunk,production,release/*}" }
        - run: { options: [--all, --branches, --mirror] }
        # With no branch named, git pushes the one that is checked out.
        - branch: [main, master, trunk, production, release/*]
          not:
            - run: { subcommand: push, operands: ["*", unknown, "!{origin,upstream,HEAD,+HEAD,@}"] }
            - run: { options: --tags }
      not: [*rehearsal, { scratch: repository }]
    examples:
      match:
        - git push origin main
        - git push origin HEAD:refs/heads/master
        - { command: git push, branch: main }
        - { command: git push -u origin HEAD, branch: release/2.0 }
      pass:
        - git push
        - git push origin main:my-change
        - git push origin fix/main
        - { command: git push origin my-change, branch: main }

  - id: release-tag
    action: ask
    reason: Pushing a version tag, or making a release, usually starts a publication.
    instead: Make the tag locally with `git tag v1.2.3`, and let a person push it.
    match:
      run:
        - { program: git, subcommand: push, options: --tags }
        - { program: git, subcommand: push, operands: ["{,*:}refs/tags/*", "{,v}[0-9]*.[0-9]*.[0-9]*"] }
        - { program: [gh, glab], subcommand: "release {create,delete,upload}", options: { --draft: false } }
      not: [*rehearsal, { run: git, scratch: repository }]
    examples:
      match: [git push --tags, git push origin v1.2.3, gh release create v1.2.3]
      pass: [git tag v1.2.3, gh release list, gh release create v1.2.3 --draft]

  - id: merge
    action: ask
    reason: Merging a pull request changes a protected branch.
    instead: Show that it is ready with `gh pr checks`, and let a person merge it.
    match:
      run: [gh pr merge, glab mr merge]
      not: *rehearsal
    examples:
      match: [gh pr merge 12 --squash]
      pass: [gh pr view 12, git merge main]
