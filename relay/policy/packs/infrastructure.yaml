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
        - sam delete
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
      run:
        - aws * {delete-*,terminate-*,purge-*,batch-delete-*,schedule-key-deletion}
        - aws s3 rb
        - { program: aws, subcommand: s3 rm, options: --recursive }
        - { program: aws, subcommand: s3 sync, options: --delete }
        - program: &clouds [gcloud, az, doctl, eksctl, hcloud, linode-cli]
          operands: [delete, delete-batch, purge]
        - { program: [gsutil, gcloud], subcommand: [rm, storage rm], options: [-r, -R, --recursive] }
        - gsutil rb
        - bq rm
        - wrangler delete
        - wrangler d1 delete
        - wrangler {r2,kv} {bucket,namespace} delete
        - "{fly,flyctl} {apps,volumes} destroy"
        - heroku {apps:destroy,pg:reset,addons:destroy}
      not:
        - any: *rehearsal
        - run: { program: *clouds, subcommand: [help, config] }
        - run: { program: aws, operands: help }
        - run: aws sqs delete-message{,-batch}
    examples:
      match:
        - aws --profile prod ec2 terminate-instances --instance-ids i-123
        - aws s3 rm s3://backups --recursive
        - gcloud compute instances delete web --zone europe-west1-b
        - az group delete --name shop --yes
        - gsutil -m rm -r gs://backups
      pass:
        - aws ec2 describe-instances
        - aws s3 rm s3://backups --recursive --dryrun
        - aws s3 cp report.csv s3://reports/
        - gcloud compute instances list
        - az group delete --help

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

  - id: database-drop
    action: deny
    reason: This drops or empties a database or a table.
    instead: Write a migration, or limit the statement, as in `psql -c "DELETE FROM jobs WHERE id = 7"`.
    match:
      any:
        - run: "{psql,pgcli,mysql,mariadb,sqlite3,duckdb,sqlcmd,clickhouse,clickhouse-client,cockroach,cqlsh,snowsql,bq,wrangler}"
          # A statement starts an argument or a line, or follows a semicolon; the same words in a string do not.
          content:
            - '(?im)(^|^--\w+=|^-[ceQ]|;)\s*(DROP\s+(DATABASE|SCHEMA|KEYSPACE|TABLE|OWNED)\b|TRUNCATE\s+["`\w])'
            - '(?i)(^|^--\w+=|^-[ceQ]|[;\n])\s*DELETE\s+FROM\s+[^\s;]+\s*(;|$)'
          not:
            run: { program: [sqlite3, duckdb], operands: [":memory:", /tmp/*] }
        - run: [mongosh, mongo]
          content: '\.(dropDatabase|drop)\(\s*\)|\.(deleteMany|remove)\(\s*\{\s*\}\s*\)'
        - run: [redis-cli, valkey-cli]
          content: '(?im)^\s*FLUSH(ALL|DB)(\s|$)'
        - run:
            - dropdb
            - { program: [mysqladmin, mariadb-admin], operands: drop }
            - prisma migrate reset
            - { program: prisma, subcommand: db push, options: --force-reset }
            - "{rails,rake} db:{drop,reset,purge}{,:*}"
          not:
            run: { options: --help }
    examples:
      match:
        - psql -h db -c "DROP TABLE users"
        - mysql -e 'truncate table orders' shop
        - echo "DELETE FROM users;" | psql shop
        - "psql shop <<'SQL'\nBEGIN;\nDROP SCHEMA public CASCADE;\nSQL"
        - redis-cli -n 2 flushall
        - mongosh --eval 'db.dropDatabase()'
        - dropdb shop
      pass:
        - psql -c "SELECT * FROM audit WHERE query = 'DROP TABLE users'"
        - "psql <<'SQL'\nDELETE FROM users\nWHERE id = 7;\nSQL"
        - grep -r "DROP TABLE" migrations
        - 'sqlite3 :memory: "CREATE TABLE t (a); DROP TABLE t"'
