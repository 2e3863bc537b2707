# One object a document. "expect" is how its status and message begin, at 10:00 on 2026-01-06.
---
expect: Current
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
---
expect: InProgress, generation is 2
apiVersion: apps/v1
kind: Deployment
metadata: {generation: 2}
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
---
expect: InProgress, Updated
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2}
---
expect: InProgress, Pending termination
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {replicas: 3, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
---
expect: InProgress, ReplicaSet not Available
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
expect: Failed, Progress deadline exceeded
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 2, progressDeadlineSeconds: 600}
status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}
---
expect: Current
apiVersion: apps/v1
kind: Deployment
spec: {replicas: 0}
status: {conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}
---
expect: Current
apiVersion: apps/v1
kind: StatefulSet
spec: {replicas: 2}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, currentReplicas: 2, currentRevision: b, updateRevision: b}
---
expect: InProgress, The update has not
apiVersion: apps/v1
kind: StatefulSet
spec: {replicas: 2}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, currentReplicas: 2, currentRevision: a, updateRevision: b}
---
expect: Current
apiVersion: apps/v1
kind: StatefulSet
spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}
status: {replicas: 2, readyReplicas: 2, updatedReplicas: 1}
---
expect: InProgress, DaemonSet has not been observed
apiVersion: apps/v1
kind: DaemonSet
metadata: {generation: 1}
status: {desiredNumberScheduled: 0}
---
expect: Current
apiVersion: apps/v1
kind: DaemonSet
metadata: {generation: 1}
status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1, numberReady: 1}
---
expect: InProgress, A replica could not
apiVersion: apps/v1
kind: ReplicaSet
status: {conditions: [{type: ReplicaFailure, status: "True"}]}
---
expect: InProgress
apiVersion: batch/v1
kind: Job
status: {active: 1}
---
expect: Current
apiVersion: batch/v1
kind: Job
status: {conditions: [{type: Complete, status: "True"}]}
---
expect: Failed
apiVersion: batch/v1
kind: Job
status: {conditions: [{type: Failed, status: "True"}]}
---
expect: Current
apiVersion: v1
kind: Pod
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
expect: Failed, Containers in CrashLoop
apiVersion: v1
kind: Pod
status: {phase: Running, containerStatuses: [{name: a, state: {waiting: {reason: CrashLoopBackOff}}}]}
---
expect: InProgress
apiVersion: v1
kind: Pod
metadata: {creationTimestamp: "2026-01-06T09:59:50Z"}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
---
expect: Failed
apiVersion: v1
kind: Pod
metadata: {creationTimestamp: "2026-01-06T09:59:40Z"}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
---
expect: InProgress
apiVersion: v1
kind: PersistentVolumeClaim
status: {phase: Pending}
---
expect: Current
apiVersion: v1
kind: Service
spec: {type: LoadBalancer, clusterIP: 10.96.0.5}
---
expect: InProgress
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
---
expect: Current
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
status: {conditions: [{type: Established, status: "True"}]}
---
expect: Failed
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
status: {conditions: [{type: NamesAccepted, status: "False"}]}
---
expect: Terminating
apiVersion: v1
kind: ConfigMap
metadata: {deletionTimestamp: "2026-01-06T09:00:00Z"}
---
expect: Current
apiVersion: example.com/v1
kind: Widget
metadata: {generation: 3}
---
expect: InProgress, soon
apiVersion: example.com/v1
kind: Widget
status: {conditions: [{type: Ready, status: "False", message: soon}]}
---
expect: Failed, stuck
apiVersion: example.com/v1
kind: Widget
status: {conditions: [{type: Stalled, status: "True", message: stuck}]}
---
expect: Current
apiVersion: example.com/v1
kind: Widget
metadata: {generation: 1}
status: {observedGeneration: abc, conditions: none}
