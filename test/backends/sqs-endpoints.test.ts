import { SQS } from "@aws-sdk/client-sqs";
import { afterEach, expect, it, vi } from "vitest";
import { parseQueueUrl } from "../../src/backends/sqs/address.js";
import { SQS_ENVIRONMENT } from "../support/servers/sqs.js";

afterEach(() => void vi.unstubAllEnvs());

const FIPS = { AWS_USE_FIPS_ENDPOINT: "true" };
const DUAL = { AWS_USE_DUALSTACK_ENDPOINT: "true" };
const VPC = "vpce-0a1-b2.sqs.us-east-2.vpce.amazonaws.com";

/** The host that a call would go to. The handler takes the place of the network, so nothing is sent. */
async function hostCalled(host: string): Promise<string> {
  const { url, config } = parseQueueUrl(`https://${host}/123456789012/events.fifo`);
  const handle = ({ hostname }: { hostname: string }) => Promise.reject(new Error(hostname));
  const sqs = new SQS({ ...config, requestHandler: { handle } });
  return sqs.getQueueAttributes({ QueueUrl: url }).then(String, (error) => error.message);
}

it.each<[string, Record<string, string>, string]>([
  ["sqs.us-east-2.amazonaws.com", {}, "sqs.us-east-2.amazonaws.com"],
  ["sqs.us-east-2.amazonaws.com", FIPS, "sqs-fips.us-east-2.amazonaws.com"],
  ["sqs.us-east-2.amazonaws.com", DUAL, "sqs.us-east-2.api.aws"],
  ["sqs.us-east-2.amazonaws.com", { ...FIPS, ...DUAL }, "sqs-fips.us-east-2.api.aws"],
  ["sqs.us-east-2.amazonaws.com", { AWS_ENDPOINT_URL: "http://127.0.0.1:9" }, "sqs.us-east-2.amazonaws.com"],
  ["sqs.us-east-2.amazonaws.com", { AWS_REGION: "eu-west-1" }, "sqs.us-east-2.amazonaws.com"],
  ["sqs-fips.us-east-2.amazonaws.com", {}, "sqs-fips.us-east-2.amazonaws.com"],
  ["sqs.us-east-2.api.aws", FIPS, "sqs-fips.us-east-2.api.aws"],
  ["us-west-2.queue.amazonaws.com", FIPS, "sqs-fips.us-west-2.amazonaws.com"],
  ["sqs.us-gov-west-1.amazonaws.com", FIPS, "sqs.us-gov-west-1.amazonaws.com"],
  ["sqs.cn-north-1.amazonaws.com.cn", {}, "sqs.cn-north-1.amazonaws.com.cn"],
  ["sqs-fips.us-gov-west-1.amazonaws.com", {}, "sqs.us-gov-west-1.amazonaws.com"],
  ["sqs.ap-south-2.api.aws", {}, "sqs.ap-south-2.api.aws"],
  ["queue.amazonaws.com", {}, "sqs.us-east-1.amazonaws.com"],
  [VPC, { ...FIPS, ...DUAL }, VPC],
  ["queue", { ...FIPS, ...DUAL }, "queue"],
])("a queue at %s, under %o, is called at %s", async (host, variables, expected) => {
  const own = { AWS_CONFIG_FILE: "/dev/null", AWS_SHARED_CREDENTIALS_FILE: "/dev/null" };
  for (const [name, value] of Object.entries({ ...SQS_ENVIRONMENT, ...own, ...variables }))
    vi.stubEnv(name, value);
  expect(await hostCalled(host)).toBe(expected);
});
