export type NotificationApi = object;
