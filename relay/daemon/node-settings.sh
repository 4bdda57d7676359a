# The caller's settings for Node are meant for its project, so they are set aside. Flags for proxies and CAs still count.
holdgate_options=${NODE_OPTIONS-}
for holdgate_name in @SETTINGS@; do
  eval "[ -z \"\${$holdgate_name+set}\" ] || export @ASIDE@$holdgate_name=\"\$$holdgate_name\""
  unset "$holdgate_name"
done
case " $holdgate_options " in *' --use-env-proxy '*) export NODE_USE_ENV_PROXY=1 ;; esac
case " $holdgate_options " in *' --use-system-ca '*) export NODE_USE_SYSTEM_CA=1 ;; esac
case " $holdgate_options " in *' --use-openssl-ca '*) export NODE_OPTIONS=--use-openssl-ca ;; esac
