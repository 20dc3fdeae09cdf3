groups:
  - name: usher.records
    rules:
      - record: instance_level:usher_dispatched_requests:rate5m
        expr: sum by (job, instance, priority_level) (rate(usher_dispatched_requests_total[5m]))

      - record: instance_level_reason:usher_rejected_requests:rate5m
        expr: sum by (job, instance, priority_level, reason) (rate(usher_rejected_requests_total[5m]))

      # Of all that a level's queues decided on, the part that they turned away.
      - record: instance_level:usher_shed_requests:ratio_rate5m
        expr: |
          sum without (reason) (
            instance_level_reason:usher_rejected_requests:rate5m{priority_level!="", reason=~"queue-full|time-out|concurrency-limit"}
          )
          /
          (
            sum without (reason) (
              instance_level_reason:usher_rejected_requests:rate5m{reason=~"queue-full|time-out|concurrency-limit"}
            )
            + instance_level:usher_dispatched_requests:rate5m
          )

      - record: instance_level:usher_request_wait_duration_seconds:p99_5m
        expr: |
          histogram_quantile(0.99,
            sum by (job, instance, priority_level, le) (rate(usher_request_wait_duration_seconds_bucket[5m]))
          )
