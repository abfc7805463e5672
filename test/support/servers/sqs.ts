import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SQS } from "@aws-sdk/client-sqs";
import { mavenServer } from "./maven.js";
import { freePort, type ManagedProcess, startProcess, tempFolder } from "./process.js";

export const sqsServer = mavenServer("ElasticMQ", "org.elasticmq", "elasticmq-server_2.13", "1.6.14");

/** For any process that uses this server, so that the SDK looks nowhere else for credentials. */
export const SQS_ENVIRONMENT = {
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_SESSION_TOKEN: "",
  AWS_PROFILE: "",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};

export type Sqs = ManagedProcess & {
  port: number;
  client: SQS;
  /** A new FIFO queue's URL. */
  createQueue(): Promise<string>;
};

/**
 * Sets `SQS_ENVIRONMENT` in this process. If it is `durable`, queues and messages outlast a restart; that takes a commit
 * for each message, and a large backlog can then outlast a call's time limit.
 */
export async function startSqs({ durable = true } = {}): Promise<Sqs> {
  Object.assign(process.env, SQS_ENVIRONMENT);
  const cwd = tempFolder("sqs");
  const port = await freePort();
  writeFileSync(
    join(cwd, "elasticmq.conf"),
    `include classpath("application.conf")
    node-address { host = "127.0.0.1", port = ${port} }
    rest-sqs { bind-hostname = "127.0.0.1", bind-port = ${port}, sqs-limits = strict }
    rest-stats.enabled = false
    messages-storage { enabled = ${durable}, uri = "jdbc:h2:./messages;WRITE_DELAY=0" }`,
  );
  const server = await startProcess({
    command: "java",
    args: [...(await sqsServer.obtain()), "-Dconfig.file=elasticmq.conf", "org.elasticmq.server.Main"],
    cwd,
    ready: (output) => /ElasticMQ server .* started/.test(output),
  });
  const { SQS } = await import("@aws-sdk/client-sqs");
  const client = new SQS({ endpoint: `http://127.0.0.1:${port}`, region: "us-east-1" });
  const createQueue = async (): Promise<string> => {
    const QueueName = `${randomUUID()}.fifo`;
    const { QueueUrl } = await client.createQueue({ QueueName, Attributes: { FifoQueue: "true" } });
    return QueueUrl as string;
  };
  return Object.assign(server, { port, client, createQueue });
}
