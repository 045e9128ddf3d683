# An experiment in four shards, a pod each, on Kubernetes 1.29 or later. See docs/sandboxes.md.
# The volume's file system must support locks. A pod that fails is replaced, and resumes its shard.
#
# Replace REGISTRY, here and below. Then, from the top of the repository, on Linux:
#
#   pip wheel --no-deps --wheel-dir dist . && cp "$(command -v helm)" dist
#   docker build -f examples/k8s/Dockerfile -t REGISTRY/cairn-harness dist
#   docker push REGISTRY/cairn-harness
#
#   kubectl apply -f examples/k8s/account.yaml
#   export CAIRN_REGISTRY=REGISTRY INSPECT_K8S_DEFAULT_NAMESPACE=cairn-sandboxes
#   cairn validate frontiermath --sandbox k8s    # These two push the tasks' images.
#   cairn validate cybench --sandbox k8s
#
#   kubectl -n cairn create configmap cairn-experiment --from-file=experiment.yaml=examples/paper.yaml
#   kubectl -n cairn create secret generic cairn-keys --from-env-file=.env
#   kubectl apply -f examples/k8s/job.yaml
#
# If you set CAIRN_BASE_IMAGE for the push, give the Job the same. When its pods are done, run
# `cairn report /results/cairn/shard-*` wherever the volume is mounted.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: cairn-results, namespace: cairn}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 50Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: cairn, namespace: cairn}
spec:
  completionMode: Indexed
  completions: 4 # Keep SHARDS, below, the same.
  parallelism: 4
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed # A shard's next pod waits until the last has let go of the folder.
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    spec:
      serviceAccountName: cairn
      restartPolicy: Never
      terminationGracePeriodSeconds: 120
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: cairn
          image: REGISTRY/cairn-harness
          command: [bash, -euo, pipefail, -c]
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              # Remove the sandboxes that this shard's last pod left, if it was killed.
              export INSPECT_HELM_LABELS="cairn-shard=$JOB-$shard"
              helm list --short --selector "$INSPECT_HELM_LABELS" |
                xargs --no-run-if-empty helm uninstall
              # A default for --cpus would follow the node's cores, and differ between shards.
              exec cairn run "$EXPERIMENT" --sandbox k8s --cpus 2 \
                --shard "$shard/$SHARDS" --out "$RESULTS/$JOB/shard-$shard"
          env:
            - {name: SHARDS, value: "4"}
            - {name: EXPERIMENT, value: /experiment/experiment.yaml}
            - {name: RESULTS, value: /results}
            - {name: CAIRN_REGISTRY, value: REGISTRY}
            - {name: CAIRN_IMAGES_PUSHED, value: "1"}
            - {name: INSPECT_K8S_DEFAULT_NAMESPACE, value: cairn-sandboxes}
            - {name: HELM_NAMESPACE, value: cairn-sandboxes}
            - name: JOB
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
          envFrom:
            - secretRef: {name: cairn-keys}
          resources:
            requests: &harness {cpu: "2", memory: 2Gi}
            limits: *harness
          volumeMounts:
            - {name: experiment, mountPath: /experiment}
            - {name: results, mountPath: /results}
      volumes:
        - {name: experiment, configMap: {name: cairn-experiment}}
        - {name: results, persistentVolumeClaim: {claimName: cairn-results}}
