# Example Prometheus alert rules. They expect a job named "merehaven".
# Every web server reports the whole installation, so each rule takes the maximum and never the sum.
groups:
  - name: merehaven
    rules:
      - alert: MerehavenUnreachable
        expr: absent(up{job="merehaven"} == 1)
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No web server answers, or the database is out of reach."}
      - alert: MerehavenPartDown
        expr: max by (part) (merehaven_alive{part!="broker"}) == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The {{ $labels.part }} is down. Decisions are kept, and wait."}
      - alert: MerehavenBrokerDown
        # The broker is heard from only by way of a scheduler and a worker.
        expr: max(merehaven_alive{part="broker"}) == 0 and min(merehaven_alive{part!="broker"}) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Messages are not reaching the workers. Decisions are kept, and wait."}
      - alert: MerehavenDatabaseFull
        expr: min(merehaven_database_has_room) == 0
        labels: {severity: page}
        annotations: {summary: "The database is full or read-only, so nothing new can be stored."}
      - alert: MerehavenDeliveryLag
        expr: max by (agent) (merehaven_delivery_lag_seconds) > 120
        for: 2m
        labels: {severity: page}
        annotations: {summary: "A decision has waited over two minutes to reach {{ $labels.agent }}."}
      - alert: MerehavenThreadsStalled
        expr: max by (agent) (merehaven_threads_waiting_oldest_seconds) > 60 and max by (agent) (merehaven_threads_running) == 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Threads of {{ $labels.agent }} are waiting, and no worker is running any."}
      - alert: MerehavenUnknownOutcome
        expr: max by (agent) (merehaven_unknown_outcomes) > 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "An action of {{ $labels.agent }} may or may not have happened. Reconcile it."}
      - alert: MerehavenAlarm
        expr: max by (kind) (merehaven_alarms) > 0
        labels: {severity: page}
        annotations: {summary: "An alarm ({{ $labels.kind }}) waits under Needs attention."}
      - alert: MerehavenLogUnsound
        expr: max(merehaven_log_faults) > 0 or max(merehaven_unsealed_oldest_seconds) > 300
        labels: {severity: page}
        annotations: {summary: "The log failed its self-check, or receipts are not being sealed."}
      - alert: MerehavenDeadlinesMissed
        expr: max by (agent) (merehaven_reviews_overdue) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Reviews of {{ $labels.agent }} are overdue."}
      - alert: MerehavenQueueGrowing
        expr: max by (agent) (merehaven_queue_depth) > 500 or max by (agent) (merehaven_queue_oldest_seconds) > 3 * 86400
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "The queue of {{ $labels.agent }} is long or old."}
      - alert: MerehavenThreadsFailing
        expr: max by (agent, trouble) (merehaven_threads_in_trouble) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Threads of {{ $labels.agent }} need attention ({{ $labels.trouble }})."}
      - alert: MerehavenMessagesFailing
        expr: max(merehaven_messages_failing) > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "Emails or webhooks are not getting through. See Outgoing messages in the admin."}
      - alert: MerehavenOverridesHigh
        expr: max by (agent) (merehaven_override_ratio_last_day) > 0.3 and max by (agent) (merehaven_decided_by_people_last_day) >= 20
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "People edit or reject over 30% of the proposals of {{ $labels.agent }}."}
      - alert: MerehavenTokenUseHigh
        expr: sum by (agent) (max by (agent, model, direction) (increase(merehaven_model_tokens_total[1h]))) > 5e6
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.agent }} used over five million model tokens in an hour."}
      - alert: MerehavenStillStopped
        expr: max(merehaven_stops) > 0
        for: 4h
        labels: {severity: ticket}
        annotations: {summary: "A stop switch has been on for four hours."}
      - alert: MerehavenApiTokenExpiring
        expr: max(merehaven_api_tokens_expiring) > 0
        labels: {severity: ticket}
        annotations: {summary: "An API token expires within 14 days."}
