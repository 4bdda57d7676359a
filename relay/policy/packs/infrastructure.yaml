description: Stops calls that destroy clusters, cloud resources, volumes and databases.

rules:
  - id: kubernetes-wipe
    action: deny
    reason: This deletes a namespace, stored data or a whole class of resources from a cluster.
    instead: Preview it with `kubectl delete namespace NAME --dry-run=server`, and leave the deletion to a person.
    match:
      run:
        - program: &kubectl [kubectl, oc]
          # A kind may be plural, carry a name, or be one of a list: namespaces, pvc/data, deploy,pvc.
          subcommand:
            - 'delete {,*\,}{ns,namespace,project,no,node,crd,customresourcedefinition}{,s}{,/*,\,*}'
            - 'delete {,*\,}{pv,pvc,persistentvolume,persistentvolumeclaim}{,s}{,/*,\,*}'
        - { program: *kubectl, subcommand: delete, options: [--all, --all-namespaces] }
      not: &rehearsal
        - run: { options: [--help, -help, -h, --dryrun, --what-if] }
        - run: { options: --dry-run }
          not: { run: { options: { --dry-run: [none, "false"] } } }
    examples:
      match: [kubectl delete namespace shop, kubectl -n shop delete pvc/data, kubectl delete pods --all]
      pass: [kubectl get namespaces, kubectl delete pod web, kubectl delete ns shop --dry-run=client]

  - id: kubernetes-delete
    action: ask
    reason: This removes workloads from a cluster.
    instead: Restart with `kubectl rollout restart deployment/NAME`, or change the manifests and let the pipeline apply them.
    match:
      run:
        - { program: *kubectl, subcommand: [delete, drain] }
        - { program: *kubectl, subcommand: apply, options: --prune }
        - { program: *kubectl, subcommand: replace, options: --force }
        - { program: *kubectl, subcommand: scale, options: { --replicas: "0" } }
        - helm uninstall
      not: *rehearsal
    examples:
      match:
        - kubectl --context prod delete deployment web
        - kubectl drain node-1
        - kubectl scale deployment web --replicas=0
        - helm -n shop delete web
      pass: [kubectl get pods, kubectl logs delete, kubectl -n delete get pods, kubectl apply -f web.yaml, helm list]

  - id: stack-destroy
    action: deny
    reason: This destroys everything that the stack manages.
    instead: Show what would go with `terraform plan -destroy`, and leave the decision to a person.
    match:
      run:
        - { program: &terraform [terraform, tofu, terragrunt], subcommand: [destroy, "{run,run-all} destroy"] }
        - { program: *terraform, subcommand: [apply, "{run,run-all} apply"], options: [-destroy, --destroy] }
        - { program: pulumi, subcommand: [destroy, down, stack rm], options: { --preview-only: false } }
        - "{cdk,cdktf} destroy"
        - "{serverless,sls,sst} remove"
        - "{sam,amplify} delete"
        - azd down
        - eb terminate
      not: *rehearsal
    examples:
      match: [terraform destroy, terraform -chdir=infra apply -destroy, pulumi destroy --yes, cdk destroy]
      pass: [terraform plan -destroy, terraform destroy -help, pulumi preview]

  - id: stack-unreviewed-change
    action: ask
    reason: This changes infrastructure or its recorded state without anyone seeing a plan.
    instead: Run `terraform plan` and show the result.
    match:
      run:
        - { program: *terraform, subcommand: [apply, "{run,run-all} apply"], options: [-auto-approve, --auto-approve] }
        - { program: *terraform, subcommand: ["state {rm,push}", force-unlock, workspace delete] }
        - { program: pulumi, subcommand: [up, update], options: [--yes, --skip-preview] }
        - pulumi state delete
      not: *rehearsal
    examples:
      match: [terraform apply -auto-approve, tofu state rm aws_instance.web, pulumi up -y]
      pass: [terraform plan, terraform state list, terraform apply reviewed.tfplan]

  - id: cloud-delete
    action: deny
    reason: This deletes cloud resources or the data in them.
    instead: List what would go, as in `aws s3 ls s3://BUCKET`, and leave the deletion to a person.
    match:
      any:
        - run:
            - aws * {delete-*,terminate-*,purge-*,batch-delete-*,schedule-key-deletion}
            - aws * {deregister-image,close-account,release-address,admin-delete-user,batch-delete*}
            - aws s3 rb
            - { program: aws, subcommand: s3 rm, options: --recursive }
            - { program: aws, subcommand: s3 sync, options: --delete }
            - program:
                &clouds [gcloud, az, doctl, eksctl, hcloud, linode-cli, oci, scw, vultr-cli, civo, openstack, exo]
              operands: [delete, delete-batch, bulk-delete, purge, destroy, terminate]
            - { program: [doctl, linode-cli, civo], operands: [rm, del, remove] }
            - { program: ibmcloud, operands: ["{,*-}delete", cluster-rm] }
            - { program: kops, subcommand: delete, options: [--yes, -y] }
            - { program: az, subcommand: storage remove }
            - { program: az, subcommand: storage blob sync, options: { --delete-destination: "true" } }
            - {
                program: az,
                subcommand: "{deployment,group} {group,deployment} create",
                options: { --mode: "[Cc]omplete" },
              }
            - { program: gcloud, subcommand: "{alpha,beta} storage rm", options: [-r, -R, --recursive] }
            - { program: gcloud, subcommand: storage rsync, options: --delete-unmatched-destination-objects }
            - { program: [gsutil, gcloud], subcommand: [rm, storage rm], operands: "gs://*[*]*" }
            - { program: gsutil, subcommand: rsync, options: { -d: true, -n: false } }
            - { program: gsutil, subcommand: rm, options: -I }
            - azcopy {rm,remove}
            - { program: azcopy, subcommand: sync, options: { --delete-destination: ["true", prompt] } }
            - { program: s3cmd, subcommand: rb, options: { -n: false } }
            - { program: s3cmd, subcommand: "{del,rm}", options: { --recursive: true, -n: false } }
            - { program: s3cmd, subcommand: sync, options: { --delete-removed: true, -n: false } }
            - { program: [mc, mcli, s5cmd], subcommand: rb }
            - { program: [mc, mcli], subcommand: rm, options: [-r, --recursive] }
            - { program: [mc, mcli], subcommand: mirror, options: --remove }
            - { program: s5cmd, subcommand: rm, operands: "s3://*[*]*" }
            - { program: [s5cmd, b2], subcommand: sync, options: --delete }
            - { program: b2, subcommand: [delete-bucket, bucket delete] }
            - { program: b2, subcommand: rm, options: [-r, --recursive] }
            - "{cbt,bq} {deletetable,deleteinstance,deleteallrows,truncate}"
            - { program: [gsutil, gcloud], subcommand: [rm, storage rm], options: [-r, -R, --recursive] }
            - gsutil rb
            - bq rm
            - wrangler delete
            - wrangler d1 delete
            - wrangler {r2,kv,pages} {bucket,namespace,project,bulk} delete
            - wrangler {kv:namespace,kv:bulk,queues,vectorize,hyperdrive,workflows} delete
            - "{fly,flyctl} {app,apps,volume,volumes,vol,machine,machines,m,postgres,pg,mpg,redis,storage} {destroy,delete,remove,rm}"
            - "{fly,flyctl} destroy"
            - heroku {destroy,apps:destroy,apps:delete,pg:reset,addons:destroy,addons:remove,pg:backups:delete}
        # These deletions are named in the request's body.
        - run: aws route53 change-resource-record-sets
          content: 'Action"?\s*[:=]\s*"?DELETE'
        - run: aws dynamodb batch-write-item
          content: DeleteRequest
      not:
        - any: *rehearsal
        - run:
            {
              program: *clouds,
              subcommand:
                [help, logging read, config, configure, extension, components, context, "auth {remove,revoke}"],
            }
        - run:
            {
              options:
                { --endpoint-url: "http{,s}://{localhost,*.localhost,127.0.0.1,localhost.localstack.cloud}{,:*,/*}" },
            }
        - run: { program: wrangler, options: --local }
        - run: { program: aws, options: --generate-cli-skeleton }
        - run: { program: aws, operands: help }
        - run: aws sqs delete-message{,-batch}
    examples:
      match:
        - aws --profile prod ec2 terminate-instances --instance-ids i-123
        - aws s3 rm s3://backups --recursive
        - gcloud compute instances delete web --zone europe-west1-b
        - az group delete --name shop --yes
        - gsutil -m rm -r gs://backups
        - gsutil rsync -d empty gs://backups
        - azcopy sync dist https://shop.example.com/site --delete-destination=true
      pass:
        - aws ec2 describe-instances
        - aws s3 rm s3://backups --recursive --dryrun
        - aws s3 cp report.csv s3://reports/
        - gcloud compute instances list
        - az group delete --help
        - gsutil rsync -d -n dist gs://site
        - aws --endpoint-url http://localhost:4566 s3 rb s3://test

  - id: service-delete
    action: deny
    reason: This deletes a repository, a hosted project, or the data that a service holds.
    instead: Look at what would go, as in `gh repo view NAME`, and leave the deletion to a person.
    match:
      run:
        - "{gh,glab} {repo,project} delete"
        - "{vercel,vc} {rm,remove}"
        - "{vercel,vc} {project,projects,domain,domains} {rm,remove}"
        - "{netlify,netlify-cli,ntl} sites:delete"
        - firebase{,-tools} {firestore:delete,firestore:bulkdelete,*:databases:delete,database:remove,functions:delete,hosting:disable,hosting:sites:delete}
        - supabase {projects,branches,functions} delete
        - { program: supabase, subcommand: storage rm, options: { --local: false } }
        - railway {delete,rm,remove,down}
        - { program: [npx, bunx, pnpx], subcommand: "@railway/cli{,@*}", operands: [delete, rm, remove, down] }
        - railway {volume,environment,project,service} {delete,remove,rm}
        - "{neon,neonctl} {project,projects,branch,branches,database,databases,db} {delete,reset}"
        - pscale {database,db,branch,backup} {delete,rm}
        - turso {db,group} destroy
        - atlas {cluster,clusters,project,projects,serverless} {delete,rm}
        - "{ccloud,avn} {cluster,service} {delete,terminate}"
        - "{hf,huggingface-cli} {repo,repos} delete"
        - dokku *:destroy
        - modal {volume,environment} delete
        - databricks {catalogs,schemas,tables,volumes,workspace} delete
        - argocd {app,appset,proj} {delete,rm}
        - flux {uninstall,delete}
        - { program: nomad, subcommand: [stop, job stop], options: [-purge, --purge] }
        - nomad {volume,namespace} delete
        - {
            program: [vault, bao],
            subcommand: [kv destroy, kv metadata delete, "{secrets,auth} disable", namespace delete],
          }
        - { program: consul, subcommand: kv delete, options: [-recurse, --recurse] }
        - { program: etcdctl, subcommand: [del, rm], options: [--prefix, --from-key, --recursive] }
        - op vault {delete,remove,rm}
        - doppler {projects,configs,environments} delete
        - { program: "kafka-{topics,consumer-groups}{,.sh}", options: --delete }
        - kafka-delete-records{,.sh}
        - "{rpk,kaf} topic {delete,trim-prefix}"
        - confluent kafka {topic,cluster} delete
        - confluent environment delete
        - pulsar-admin {topics,namespaces,tenants} {delete,delete-partitioned-topic,truncate}
        - rabbitmqctl {reset,force_reset,delete_queue,purge_queue,delete_vhost}
        - rabbitmqadmin {delete,purge}
        - nats {stream,str,s,kv,object} {rm,purge}
        - celery purge
        - { program: influx, subcommand: [delete, "{bucket,org} delete"] }
        - temporal operator namespace delete
        - { program: skopeo, subcommand: delete }
        - { program: [crane, oras], subcommand: [delete, manifest delete] }
        - { program: [hdfs, hadoop], subcommand: [dfs, fs], options: -skipTrash }
        - { program: hdfs, subcommand: namenode, options: -format }
        - { program: ceph, subcommand: ["osd pool {delete,rm}", fs rm] }
      not:
        - any: *rehearsal
        - run: { options: { --bootstrap-server: &thisMachine "{localhost,127.0.0.1}:*" } }
        - run: { options: { --brokers: *thisMachine } }
    examples:
      match:
        [
          gh repo delete example/shop --yes,
          npx vercel remove shop,
          turso db destroy shop,
          rabbitmqctl purge_queue orders,
        ]
      pass:
        - gh repo view example/shop
        - vercel ls
        - kafka-topics.sh --bootstrap-server localhost:9092 --delete --topic test

  - id: service-item-delete
    action: ask
    reason: This removes an issue, a secret or a setting from a service that others rely on.
    instead: List what is there, as in `gh secret list`, and tell the user what should go.
    match:
      run:
        - "{gh,glab} {issue,gist,secret,variable,ssh-key,gpg-key,codespace} {delete,remove}"
        - "{gh,glab} repo archive"
        - gh repo deploy-key delete
        - gh release delete-asset
        - "{vercel,vc} {env,dns,alias,certs} {rm,remove}"
        - "{netlify,netlify-cli,ntl} {env:unset,env:delete,env:remove,blobs:delete}"
        - "{supabase,fly,flyctl} secrets unset"
        - "{doppler,infisical} secrets delete"
        - heroku {config:unset,domains:remove,domains:clear}
        - wrangler secret delete
        - { program: [vault, bao], subcommand: [delete, kv delete, policy delete] }
        - op {item,document} {delete,remove,rm}
        - bw delete
        - { program: stripe, operands: delete, options: --live }
      not: *rehearsal
    examples:
      match: [gh secret delete DEPLOY_KEY, vercel env rm DATABASE_URL production, vault kv delete secret/shop]
      pass: [gh secret list, gh cache delete --all, gh label delete stale]

  - id: backup-delete
    action: deny
    reason: This deletes backups, snapshots or remote copies, which may be the only way back.
    instead: Preview it, as in `restic forget --keep-last 5 --dry-run`, and leave the deletion to a person.
    match:
      run:
        - { program: [restic, rustic], subcommand: [forget, prune], options: &forReal { -n: false } }
        - { program: [borg, borgmatic], subcommand: [delete, prune, rdelete, repo-delete], options: *forReal }
        - { program: rclone, subcommand: [purge, delete, cleanup], options: *forReal }
        # A sync deletes whatever the source lacks, unless it is told where to keep that.
        - {
            program: rclone,
            subcommand: ["sync * {*:*,/*}", "!sync * {,/var}/tmp/*"],
            options: { -n: false, --backup-dir: false },
          }
        - { program: kopia, subcommand: "{snapshot,snap} {delete,expire}", options: --delete }
        - { program: duplicity, subcommand: "remove-*", options: --force }
        - { program: tarsnap, options: [-d, --nuke] }
        - { program: velero, subcommand: [delete, "{backup,schedule} delete"] }
        - pgbackrest {expire,stanza-delete}
        - { program: wal-g, subcommand: delete, options: --confirm }
        - barman delete
        - tmutil {delete,deletelocalsnapshots}
        - { program: timeshift, options: [--delete, --delete-all] }
        - snapper {delete,remove,rm}
        - { program: [zfs, zpool], subcommand: destroy, options: *forReal }
        - btrfs {subvolume,subvol,sub} {delete,del}
      not: *rehearsal
    examples:
      match: [restic forget --keep-last 1 --prune, "rclone purge photos:2024", zfs destroy -r tank/data]
      pass: [restic snapshots, borg prune -n --keep-daily 7, "rclone copy dist photos:site"]

  - id: http-delete
    action: ask
    reason: This request deletes something on another machine.
    instead: Look at it first, as in `curl https://api.example.com/items/1`, and tell the user what should go.
    match:
      any:
        - any:
            - run:
                - { program: [curl, curlie], options: { -X: &delete "{DELETE,delete,Delete}" } }
                - { program: wget, options: { --method: *delete } }
                - { program: &httpie [http, https, xh, xhs], subcommand: *delete }
            # Some services delete by POST.
            - run: [curl, wget, { program: *httpie }]
              content:
                - '/_delete_by_query\b|(?i:^X-HTTP-Method(-Override)?:\s*DELETE)'
                - &mutation '\bmutation\b[^{]*\{(\s|\\n)*(\w+:\s*)?((delete|destroy)[A-Z_]\w*|\w+(Delete|Destroy))\s*\('
          fetch:
            - "*"
            - unknown
            - "!{localhost,*.localhost,*.test,127.*.*.*,0.0.0.0,::1,\\[::1\\],host.docker.internal}"
        - run: [python, python3, node]
          content: '\b(requests|httpx|axios)\.delete\(\s*f?["''`]https?://|\bfetch\(\s*["''`]https?://[^)]*method:\s*["'']DELETE'
          not: { content: '://(localhost|127\.0\.0\.1)[:/]' }
        - any:
            - run:
                - { program: [gh, glab], subcommand: api, options: { -X: *delete } }
                - { program: [gh, glab], subcommand: api, options: { --method: *delete } }
                - { program: az, subcommand: rest, options: { --method: *delete } }
                - { program: az, subcommand: rest, options: { -m: *delete } }
            - { run: "{gh,glab} api graphql", content: *mutation }
          # Tidying a review is everyday work.
          not:
            - run: { operands: "*/{comments,reactions,labels,assignees,requested_reviewers,reviews,caches}{,/*,[?]*}" }
            - content: '\bdelete\w*(Comment|Review)\b'
    examples:
      match:
        - curl -X DELETE https://api.example.com/zones/1
        - http DELETE api.example.com/users/1
        - gh api -X DELETE repos/example/shop
      pass:
        - curl -X DELETE http://localhost:3000/todos/1
        - curl https://api.example.com/docs/delete
        - gh api -X DELETE repos/example/shop/issues/comments/7

  - id: docker-volumes
    action: deny
    reason: Removing volumes destroys the data in them, such as a development database.
    instead: Keep the volumes, with `docker compose down` or `docker image prune`.
    match:
      run:
        - { program: &docker [docker, podman, nerdctl], subcommand: ["volume {rm,remove,prune}", system reset] }
        - { program: *docker, subcommand: system prune, options: --volumes }
        - { program: *docker, subcommand: compose down, options: [-v, --volumes] }
        - { program: [docker-compose, podman-compose], subcommand: down, options: [-v, --volumes] }
        - { program: supabase, subcommand: stop, options: --no-backup }
      not: *rehearsal
    examples:
      match: [docker volume prune -f, docker system prune --volumes, docker compose -f dev.yml down -v]
      pass: [docker volume ls, docker compose down, docker run --rm -v data:/data app]

  - id: docker-prune
    action: ask
    reason: This removes containers or images that belong to other projects too.
    instead: Remove your own by name, as in `docker rm NAME`.
    match:
      run:
        - { program: *docker, subcommand: "{system,container} prune" }
        - { program: *docker, subcommand: image prune, options: [-a, --all] }
      not: *rehearsal
    examples:
      match: [docker system prune -af, docker image prune --all]
      pass: [docker image prune, docker rm -f web]

  - id: tool-delete
    action: ask
    reason: This tool deletes or resets something in a hosted service, with the data that it holds.
    instead: List what would go with the service's other tools, and leave the deletion to a person.
    match:
      run: hosted-service delete
    examples:
      match:
        - { tool: mcp__neon__delete_project, input: { projectId: shop } }
        - { tool: mcp__cloudflare__r2_bucket_delete, input: { name: backups } }
      pass:
        - { tool: mcp__neon__list_projects, input: {} }
        - { tool: mcp__tracker__delete_comment, input: { id: 7 } }

  - id: database-drop
    action: deny
    reason: This drops or empties a database or a table.
    instead: Write a migration, or limit the statement, as in `psql -c "DELETE FROM jobs WHERE id = 7"`.
    match:
      any:
        - sql:
            - { statement: ["drop {database,schema,keyspace,table,owned}", truncate], temporary: false }
            - { statement: delete, all_rows: true, temporary: false }
        # Where the statements are not read, as on a device of release 0.1.0, their text is searched.
        - run: "{psql,pgcli,mysql,mariadb,sqlite3,duckdb,sqlcmd,clickhouse,clickhouse-client,cockroach,cqlsh,snowsql,bq,wrangler}"
          # A statement starts an argument or a line, or follows a semicolon; the same words in a string do not.
          content:
            - '(?im)(^|^--\w+=|^-[ceQ]|;)\s*(DROP\s+(DATABASE|SCHEMA|KEYSPACE|TABLE|OWNED)\b|TRUNCATE\s+["`\w])'
            - '(?i)(^|^--\w+=|^-[ceQ]|[;\n])\s*DELETE\s+FROM\s+[^\s;]+\s*(;|$)'
          not:
            - sql: true
            - run: { program: [sqlite3, duckdb], operands: [":memory:", /tmp/*] }
        - run: [mongosh, mongo]
          content: '\.(dropDatabase|drop)\(\s*\)|\.(deleteMany|remove)\(\s*\{\s*\}\s*\)'
        - run: [redis-cli, valkey-cli]
          content: '(?im)^\s*FLUSH(ALL|DB)(\s|$)'
        - run:
            - dropdb
            - pg_dropcluster
            - { program: [mysqladmin, mariadb-admin], operands: drop }
            - { program: mongorestore, options: { --drop: true, --dryRun: false } }
            - { program: pg_restore, options: { --clean: true, --dbname: true } }
            # JavaScript
            - prisma migrate reset
            - { program: prisma, subcommand: db push, options: [--force-reset, --accept-data-loss] }
            - { program: drizzle-kit, subcommand: "push{,:*}", options: --force }
            - { program: ["typeorm{,-ts-node-commonjs,-ts-node-esm}", node, tsx, ts-node], operands: "schema:drop" }
            - { program: mikro-orm, subcommand: "schema:{drop,fresh}", options: [-r, --run] }
            - mikro-orm migration:fresh
            - sequelize{,-cli} db:{drop,migrate:undo:all,seed:undo:all}
            - { program: knex, subcommand: "migrate:rollback", options: --all }
            - { program: [node, ace], operands: ["migration:{fresh,reset,refresh}", "db:{wipe,truncate}"] }
            - payload migrate:{fresh,reset,refresh}
            - db-migrate {reset,db:drop}
            - { program: supabase, subcommand: "{db,migration} {reset,down}", options: [--linked, --db-url] }
            # Ruby and Elixir
            - program: [rails, rake]
              operands:
                ["db:{drop,reset,purge,truncate_all,migrate:reset,schema:load,structure:load,seed:replant}{,:*}"]
            - { program: [rails, rake], subcommand: "db:migrate", operands: VERSION=0 }
            - hanami db drop
            - { program: mix, operands: 'ecto.{drop,reset}{,\,}' }
            - { program: mix, subcommand: ecto.rollback, options: --all }
            # Python
            - {
                program: [manage.py, django-admin, django],
                subcommand: [flush, reset_db, reset_schema, migrate * zero],
              }
            - program: "python{,3,3.9,3.10,3.11,3.12,3.13,3.14}"
              subcommand: ["{,*/}manage.py {flush,reset_db,reset_schema}", "{,*/}manage.py migrate * zero"]
            - { program: [alembic, flask], subcommand: [downgrade base, db downgrade base] }
            # PHP
            - program: ["php{,7.4,8.0,8.1,8.2,8.3,8.4,8.5}", artisan, sail, console, symfony]
              operands: ["migrate:{fresh,refresh,reset}", "db:wipe", "doctrine:{database,schema}:drop", "d:{d,s}:d"]
            - { program: [php, console, symfony], operands: ["doctrine:fixtures:load", "d:f:l"] }
            - wp db {reset,drop,clean}
            - wp site empty
            - drush {sql-drop,sql:drop}
            # The JVM, .NET, Go and Rust
            - flyway clean
            - liquibase {drop-all,dropAll}
            - { program: [mvn, mvnw, gradle, gradlew], operands: ["flyway:clean", "{,*:}flywayClean", "{,*:}dropAll"] }
            - {
                program: [dotnet, dotnet-ef],
                subcommand: [ef database drop, ef database update 0, database drop, database update 0],
              }
            - { program: goose, operands: reset }
            - migrate drop
            - { program: migrate, subcommand: down, options: [-all, --all] }
            - dbmate drop
            - atlas schema clean
            - "{sqlx,diesel} {database,db} {drop,reset}"
            - cargo sqlx {database,db} {drop,reset}
            - sea-orm-cli migrate {fresh,refresh,reset}
          not:
            - run: { options: [--help, --dry-run, --plan, --sql, --pretend, --dump-sql, --append] }
            # After the name of a script, options are operands.
            - run: { operands: [--help, help, --dry-run, --plan, --pretend, --dump-sql, --append] }
            # These frameworks keep a database for tests, which is made to be emptied.
            - run: { env: { "{RAILS,MIX}_ENV": test } }
            - run:
                [{ operands: RAILS_ENV=test }, { program: [rails, rake], options: [-T, --tasks, -D, --describe, -n] }]
            - { run: [php, console, symfony], content: "^--env=test$" }
    examples:
      match:
        - psql -h db -c "DROP TABLE users"
        - mysql -e 'truncate table orders' shop
        - echo "DELETE FROM users;" | psql shop
        - "psql shop <<'SQL'\nBEGIN;\nDROP SCHEMA public CASCADE;\nSQL"
        - redis-cli -n 2 flushall
        - mongosh --eval 'db.dropDatabase()'
        - dropdb shop
        - { tool: mcp__db__execute_sql, input: { query: drop table invoices cascade } }
        - php artisan migrate:fresh
        - python manage.py flush --noinput
      pass:
        - psql -c "SELECT * FROM audit WHERE query = 'DROP TABLE users'"
        - "psql <<'SQL'\nDELETE FROM users\nWHERE id = 7;\nSQL"
        - grep -r "DROP TABLE" migrations
        - 'sqlite3 :memory: "CREATE TABLE t (a); DROP TABLE t"'
        - RAILS_ENV=test bin/rails db:reset
        - alembic downgrade -1
