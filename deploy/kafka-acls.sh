#!/bin/sh
# Lets each service write only its own topics. The users are named millrace-SERVICE.
# The arguments go to kafka-acls.sh, for one: --bootstrap-server kafka:9092 --command-config admin.properties
set -eu
prefix=${MILLRACE_TOPIC_PREFIX:-millrace}
for pair in source-watcher:revisions reconciler:applies health-checker:readiness notifier:deliveries; do
  service=${pair%:*}
  allow="--add --allow-principal User:millrace-$service"
  # shellcheck disable=SC2086
  {
    # Whichever starts first creates the topics.
    kafka-acls.sh "$@" $allow --operation Read --operation Describe --operation Create --resource-pattern-type prefixed --topic "$prefix."
    kafka-acls.sh "$@" $allow --operation Write --topic "$prefix.${pair#*:}"
    kafka-acls.sh "$@" $allow --operation Read --group "$prefix.$service"
    # The changelogs.
    kafka-acls.sh "$@" $allow --operation All --resource-pattern-type prefixed --topic "$prefix.$service-"
  }
done
kafka-acls.sh "$@" --add --allow-principal User:millrace-health-checker --operation Write --topic "$prefix.status"
