// The public API. Every failure is a paddle_lite::Error; the library neither prints nor exits.
#pragma once

#include "base/error.h"
#include "paddle_lite/api/config.h"
#include "paddle_lite/api/generator.h"
#include "paddle_lite/api/job.h"
#include "paddle_lite/api/model.h"
#include "paddle_lite/api/predictor.h"
#include "paddle_lite/api/process.h"
#include "paddle_lite/api/report.h"
#include "paddle_lite/api/request.h"
#include "paddle_lite/api/search.h"
#include "paddle_lite/api/store.h"
#include "paddle_lite/api/training.h"
#include "paddle_lite/types/batch_load.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/message.h"
#include "paddle_lite/types/run_options.h"
