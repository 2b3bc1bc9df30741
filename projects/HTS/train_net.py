from detectron2.config import LazyConfig
from detectron2.engine import default_argument_parser, default_setup
from hts.training.run import train
args = default_argument_parser().parse_args()
cfg = LazyConfig.apply_overrides(LazyConfig.load(args.config_file), args.opts)
default_setup(cfg, args)
train(cfg, args.resume)
