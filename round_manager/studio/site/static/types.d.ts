type Point = [x: number, y: number];
type Frame = { x: number; y: number; width: number; height: number };

/** One entry of Label Studio's result list. */
type Result = {
  value: Partial<Frame> & { rle?: number[]; choices?: string[] };
  meta?: { gestures?: Gesture[] };
};
type Gesture = { action: string; place: number[] };
type Step = { action: string; points: Point[]; radius?: number };
/** What is on screen, and the gestures that led to it. */
type Label = { results: Result[]; gestures: Gesture[] };

type Annotation = {
  id: number;
  result: Result[];
  was_cancelled: boolean;
  lead_time: number | null;
  completed_by: number | { id: number };
};
type Task = {
  id: number;
  project: number;
  data: { name: string; note: string; photo: string; proposal: number; judge?: string };
  predictions: { id: number; result: Result[] }[];
  annotations: Annotation[];
};
/** What the ledger knows of a proposal, beyond its task. */
type Standing = {
  dispute: { results: Result[]; by: string[] }[];
  aside: string | null;
  obstacle: string | null;
};
/** The size of the label on screen, and the scale that gave it. */
type Measured = { words: string; outline: Point[]; source: string | null; refused: boolean };
/** A photo that this tab has answered. */
type Visit = { task: number; project: number; photo: string; proposal: number };
type Progress = {
  project: number | null;
  done: number;
  left: number;
  user: number;
  owner: boolean;
};

/** The parts of the editor's image tag that the script leans on. */
type ImageTag = {
  imageIsLoaded: boolean;
  imageRef: HTMLImageElement | null;
  containerRef: HTMLElement | null;
  naturalWidth: number;
  naturalHeight: number;
  maxScale: number;
  canvasSize: { width: number; height: number };
  setZoom(scale: number): void;
  setZoomPosition(x: number, y: number): void;
  updateImageAfterZoom(): void;
};

interface Window {
  /** The rounds' tasks as the server sent them, by id. */
  roundsTasks: Map<number, Task>;
  Htx?: {
    task?: { id: number };
    noTask: boolean;
    isLoading: boolean;
    annotationStore?: { selected?: { names: Map<string, unknown> } };
  };
  dataManager?: { lsf?: { loadTask(id?: number): Promise<void> } };
  APP_SETTINGS: { user: { id: number; email: string } };
}
