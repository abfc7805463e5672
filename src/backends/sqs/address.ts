import { FanlineError } from "../../model/errors.js";

const REGION_LABEL = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const AWS_HOST = /\.(amazonaws\.com(\.cn)?|amazonaws\.eu|api\.aws)$/;
const FIRST_REGION = "us-east-1";

export interface QueueAddress {
  url: string;
  endpoint: string;
  region: string;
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
  return { url: url.origin + url.pathname, endpoint: url.origin, region: regionOf(url.hostname) };
}

function regionOf(host: string): string {
  if (!AWS_HOST.test(host)) return process.env.AWS_REGION || FIRST_REGION;
  // The oldest form, queue.amazonaws.com, names none.
  return host.split(".").findLast((label) => REGION_LABEL.test(label)) ?? FIRST_REGION;
}
