// The client library's own informer, used as its documentation shows.
import * as k8s from "@kubernetes/client-node";

const [kubeconfig, ...paths] = process.argv.slice(2);
const config = new k8s.KubeConfig();
config.loadFromFile(kubeconfig);
const api = (type) => config.makeApiClient(type);

const lists = {
  horizontalpodautoscalers: () => api(k8s.AutoscalingV2Api).listHorizontalPodAutoscalerForAllNamespaces(),
  pods: () => api(k8s.CoreV1Api).listPodForAllNamespaces(),
  resourcequotas: () => api(k8s.CoreV1Api).listResourceQuotaForAllNamespaces(),
  limitranges: () => api(k8s.CoreV1Api).listLimitRangeForAllNamespaces(),
  persistentvolumeclaims: () => api(k8s.CoreV1Api).listPersistentVolumeClaimForAllNamespaces(),
  deployments: () => api(k8s.AppsV1Api).listDeploymentForAllNamespaces(),
  statefulsets: () => api(k8s.AppsV1Api).listStatefulSetForAllNamespaces(),
  apiservices: () => api(k8s.ApiregistrationV1Api).listAPIService(),
};

function listOf(path) {
  const [plural, version, group] = path.split("/").reverse();
  return lists[plural] ?? (() => api(k8s.CustomObjectsApi).listClusterCustomObject({ group, version, plural }));
}

function report(outcome) {
  console.log(JSON.stringify({ ...outcome, peakKiB: process.resourceUsage().maxRSS }));
  process.exit();
}

const informers = paths.map((path) => k8s.makeInformer(config, path, listOf(path)));
for (const informer of informers) {
  informer.on("error", (error) => {
    // It reads a list into one string. Any other error is the benchmark's own, and must not pass for a result.
    if (error.code !== "ERR_STRING_TOO_LONG") throw error;
    report({ failure: error.code });
  });
}
await Promise.all(informers.map((informer) => informer.start()));
report({ objects: informers.reduce((sum, informer) => sum + informer.list().length, 0) });
