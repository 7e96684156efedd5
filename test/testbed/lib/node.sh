# shellcheck shell=bash
# containerd, the kubelet and an empty registry.

worker_node() {
  local run=$TESTBED_RUN
  mkdir "$run/cni" "$run/cni-full"
  echo '{"cniVersion":"1.0.0","name":"pods","plugins":[{"type":"ptp","ipam":{"type":"host-local",
    "subnet":"10.88.0.0/22","routes":[{"dst":"10.96.0.1/32"}]}}]}' >"$run/cni/pods.conflist"
  # For pods whose RuntimeClass has the handler no-addresses: the gateway takes this network's only address.
  echo '{"cniVersion":"1.0.0","name":"full","plugins":[{"type":"ptp","ipam":{"type":"host-local",
    "subnet":"10.89.0.0/30","rangeStart":"10.89.0.1","rangeEnd":"10.89.0.1"}}]}' >"$run/cni-full/full.conflist"
  cat >"$run/containerd.toml" <<END
version = 2
root = "$run/containerd"
[plugins."io.containerd.internal.v1.opt"]
  path = "$run/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:1"
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  disable_apparmor = true
  cni = { bin_dir = "$TESTBED_TOOLS/debian/usr/lib/cni", conf_dir = "$run/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes]
  runc = { runtime_type = "io.containerd.runc.v2" }
  no-addresses = { runtime_type = "io.containerd.runc.v2", cni_conf_dir = "$run/cni-full" }
END
  cat >"$run/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# As on a real node, each pod has a cgroup of its own. Without one, a resize can seem to work where it would not.
cgroupsPerQOS: true
cgroupRoot: /first
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: $run/volume-plugins
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
imageGCHighThresholdPercent: 100
maxPods: 250
# Scenarios run side by side, and one's failed pulls must not throttle another's.
registryPullQPS: 0
serializeImagePulls: false
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: "${MAX_BACKOFF:-2s}"}
END
  # Kubernetes 1.30 cannot cap its back-off.
  [[ ! ${oldest:-} ]] || sed -i '/^featureGates:/d; /^crashLoopBackOff:/d' "$run/kubelet.yaml"
  cat >"$run/registry.yml" <<END
version: 0.1
storage: {filesystem: {rootdirectory: $run/registry}}
http: {addr: ":5000"}
END
  node_cgroup first
  start docker-registry serve "$run/registry.yml"
  start containerd -c "$run/containerd.toml"
  await ctr version
  base_images
  start kubelet --config "$run/kubelet.yaml" --kubeconfig "$run/components.kubeconfig" --hostname-override localhost \
    --node-ip 10.96.0.1 --root-dir "$run/kubelet" --cert-dir "$run/kubelet-certs" \
    --container-runtime-endpoint unix:///run/containerd/containerd.sock
  await kubectl wait --for=condition=Ready node/localhost --timeout=5s
  await kubectl get serviceaccount default
}
