import type { SQSClientConfig } from "@aws-sdk/client-sqs";
import { FanlineError } from "../../model/errors.js";

const REGION_LABEL = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const AWS_DOMAIN = /\.(amazonaws\.com(\.cn)?|amazonaws\.eu|api\.aws)$/;
/** What comes before that in a region's own endpoint, in today's form or the older one. */
const REGIONAL = /^(sqs(-fips)?\.[^.]+|([^.]+\.)?queue)$/;
const FIRST_REGION = "us-east-1";

export interface QueueAddress {
  url: string;
  /** Tells the SDK where to send its calls. */
  config: SQSClientConfig;
}

export function parseQueueUrl(text: string): QueueAddress {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new FanlineError(
      "invalid_setting",
      "The SQS queue URL must look like https://sqs.eu-west-1.amazonaws.com/123456789012/fanline.fifo.",
    );
  }
  if (!url.pathname.endsWith(".fifo")) {
    throw new FanlineError(
      "invalid_setting",
      'The SQS queue must be a FIFO queue, whose URL ends in ".fifo": no other kind keeps events in order.',
    );
  }
  return { url: url.origin + url.pathname, config: { region: regionOf(url.hostname), ...endpointOf(url) } };
}

function endpointOf({ origin, host }: URL): SQSClientConfig {
  // Any other host has no FIPS or dual-stack twin, and the SDK refuses to be asked for both.
  if (!AWS_DOMAIN.test(host) || !REGIONAL.test(host.replace(AWS_DOMAIN, "")))
    return { endpoint: origin, useFipsEndpoint: false, useDualstackEndpoint: false };
  // The SDK chooses by its own settings, to which the URL can only add.
  return {
    useQueueUrlAsEndpoint: false,
    ignoreConfiguredEndpointUrls: true,
    ...(host.startsWith("sqs-fips.") && { useFipsEndpoint: true }),
    ...(host.endsWith(".api.aws") && { useDualstackEndpoint: true }),
  };
}

function regionOf(host: string): string {
  if (!AWS_DOMAIN.test(host)) return process.env.AWS_REGION || FIRST_REGION;
  // The oldest form, queue.amazonaws.com, names none.
  return host.split(".").findLast((label) => REGION_LABEL.test(label)) ?? FIRST_REGION;
}
