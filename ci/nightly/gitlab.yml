# A nightly run for GitLab CI. Include it from .gitlab-ci.yml and add a pipeline schedule.
# The history lives on the branch `history`: allow the job token to push, in the project's CI/CD settings.
stages: [build, test, deploy, verdict]

.nightly:
  image: rust:1.95-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

build:
  extends: .nightly
  stage: build
  script: ci/nightly/build.sh
  artifacts:
    paths: [build.tar]
    expire_in: 2 days

shard:
  extends: .nightly
  stage: test
  parallel: 4
  cache:
    key: kept-caches-$CI_NODE_INDEX
    paths: [kept-caches]
  script:
    - ci/nightly/history.sh fetch
    - ci/nightly/shard.sh "$CI_NODE_INDEX/$CI_NODE_TOTAL"
  artifacts:
    paths: [shards]
    expire_in: 2 days

pages:
  extends: .nightly
  stage: deploy
  resource_group: history
  script:
    - ci/nightly/history.sh fetch
    - ci/nightly/merge.sh
    - ci/nightly/history.sh push
  artifacts:
    paths: [public, status]
    reports:
      junit: public/junit.xml

# Pages publishes only from a job that succeeds, so failed cases fail this one.
verdict:
  extends: .nightly
  stage: verdict
  dependencies: [pages]
  script:
    - cat public/summary.md
    - exit "$(cat status)"
