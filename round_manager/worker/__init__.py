"""An RQ worker. It needs no workspace, holds photos in memory alone, and may be killed."""
