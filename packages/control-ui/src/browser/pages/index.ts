import {
  Boxes,
  CalendarClock,
  Container,
  Folder,
  GitPullRequest,
  type IconNode,
  Images,
  LayoutDashboard,
  MessageSquare,
  Puzzle,
} from "lucide";
import type { NativeSegment } from "../../segments.js";
import type { Hello } from "../gateway/protocol.js";

export interface PageEntry {
  /** The first segment of the page's addresses. */
  readonly segment: NativeSegment;
  readonly label: string;
  readonly icon: IconNode;
  readonly group: "agent" | "control";
  /** A host without this method has no such page. */
  readonly method?: string;
  /** For a feature that has no methods: the field of the hello that tells of it. */
  readonly helloField?: keyof Hello;
  /** Its default export is the page's element. */
  readonly load: () => Promise<{ default: new () => HTMLElement }>;
}

export const PAGES: readonly PageEntry[] = [
  {
    segment: "chat",
    label: "Chat",
    icon: MessageSquare,
    group: "agent",
    method: "chat.send",
    load: () => import("./chat/page.js"),
  },
  {
    segment: "dashboard",
    label: "Board",
    icon: LayoutDashboard,
    group: "agent",
    method: "board.get",
    load: () => import("./board/page.js"),
  },
  {
    segment: "schedule",
    label: "Schedule",
    icon: CalendarClock,
    group: "agent",
    method: "cron.list",
    load: () => import("./schedule/page.js"),
  },
  {
    segment: "media",
    label: "Media",
    icon: Images,
    group: "agent",
    method: "media.tasks.list",
    load: () => import("./media/page.js"),
  },
  {
    segment: "files",
    label: "Files",
    icon: Folder,
    group: "agent",
    // Not `files.list`, which a plugin may have as its own method.
    method: "files.pipeline.get",
    load: () => import("./files/page.js"),
  },
  {
    segment: "sandboxes",
    label: "Sandboxes",
    icon: Container,
    group: "agent",
    method: "sandbox.list",
    load: () => import("./sandboxes/page.js"),
  },
  {
    segment: "plugins",
    label: "Plugins",
    icon: Puzzle,
    group: "control",
    method: "plugins.list",
    load: () => import("./plugins/page.js"),
  },
  {
    segment: "instances",
    label: "Instances",
    icon: Boxes,
    group: "control",
    method: "instances.types",
    load: () => import("./instances/page.js"),
  },
  {
    segment: "previews",
    label: "Previews",
    icon: GitPullRequest,
    group: "control",
    helloField: "previewsPath",
    load: () => import("./previews/page.js"),
  },
];

export const HOME: NativeSegment = "plugins";

export const loadPluginTab: PageEntry["load"] = () => import("./plugin-tab/page.js");
